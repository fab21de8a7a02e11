// expect: deadlock
// seeds: 300
// Two pushers join two queues one at a time. The cause is the drawing of tickets, and not the waits
// at start-up, though swapping those disturbs any one schedule.
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace {

struct Ready {
    std::mutex lock;
    std::condition_variable changed;
    bool is_set = false;

    // It is only a hint, so it needs no loop.
    void wait() {
        std::unique_lock<std::mutex> held(lock);
        if (!is_set)
            changed.wait(held);
    }

    void signal() {
        std::lock_guard<std::mutex> held(lock);
        is_set = true;
        changed.notify_all();
    }
} ready[4];

struct Queue {
    std::mutex lock;
    int next = 0;
} queues[2];

std::mutex lock;
std::condition_variable changed;
int serving[2];
bool stop;

void push() {
    int tickets[2];
#ifdef FIXED
    std::unique_lock<std::mutex> pushing(lock);
#endif
    for (int i = 0; i < 2; i++) {
        std::lock_guard<std::mutex> held(queues[i].lock); // cause
        tickets[i] = queues[i].next++;                    // cause
    }
#ifdef FIXED
    pushing.unlock();
#endif
    std::unique_lock<std::mutex> held(lock);
    changed.wait(held, [&] { return serving[0] == tickets[0] && serving[1] == tickets[1]; });
    serving[0]++, serving[1]++;
    changed.notify_all();
}

void idle(Ready *own) {
    own->signal();
    std::unique_lock<std::mutex> held(lock);
    changed.wait(held, [] { return stop; });
}

} // namespace

int main() {
    std::vector<std::thread> idlers;
    for (auto &each : ready)
        idlers.emplace_back(idle, &each);
    for (auto &each : ready)
        each.wait();
    std::thread other(push);
    push();
    other.join();
    {
        std::lock_guard<std::mutex> held(lock);
        stop = true;
    }
    changed.notify_all();
    for (auto &thread : idlers)
        thread.join();
}
