// flags: -std=c++20
// C++20's ways to wait order what they promise to.
#include <atomic>
#include <barrier>
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

using namespace std::chrono_literals;

static void stop_a_waiting_thread() {
    std::shared_timed_mutex lock;
    std::condition_variable_any changed;
    int jobs = 0;
    {
        std::jthread worker([&](const std::stop_token &token) {
            bool called_back = false;
            std::stop_callback callback(token, [&] { called_back = true; });
            std::unique_lock held(lock);
            while (changed.wait(held, token, [&] { return jobs > 0; }))
                jobs--;
            assert(token.stop_requested());
        });
        if (std::unique_lock held(lock, 30s); held)
            jobs++;
        changed.notify_one();
        std::shared_lock held(lock);
        assert(jobs <= 1);
    }
    assert(jobs <= 1);
}

static void meet_in_phases() {
    int parts[2] = {}, total = 0;
    std::latch finished(2);
    std::barrier phase(2, [&]() noexcept { total += parts[0] + parts[1]; });
    auto work = [&](int me) {
        for (int round = 1; round <= 2; round++) {
            parts[me] = round;
            phase.arrive_and_wait();
        }
        finished.count_down();
    };
    std::jthread a(work, 0), b(work, 1);
    finished.wait();
    assert(total == 6);
}

static void hand_over() {
    int first = 0, second = 0, third = 0;
    std::binary_semaphore given(0);
    std::atomic<int> word{0};
    std::atomic<long> wide{0}; // too wide for a futex, so it waits in libstdc++'s pool
    assert(!given.try_acquire_for(2s));
    std::jthread giver([&] {
        first = 1;
        given.release();
        second = 1;
        word = 1;
        word.notify_one();
        third = 1;
        wide = 1;
        wide.notify_all();
    });
    given.acquire();
    assert(first);
    word.wait(0);
    assert(second);
    wide.wait(0);
    assert(third);
}

static void await_futures() {
    static int farewell;
    struct Local {
        ~Local() {
            farewell = 1;
        }
    };
    std::promise<int> promise;
    std::shared_future<int> late = promise.get_future();
    assert(late.wait_for(2s) == std::future_status::timeout);
    std::jthread([promise = std::move(promise)]() mutable {
        thread_local Local local;
        promise.set_value_at_thread_exit(4);
    }).detach();
    auto doubled = std::async(std::launch::async, [late] { return 2 * late.get(); });
    assert(late.get() == 4 && farewell && doubled.get() == 8);
}

int main() {
    stop_a_waiting_thread();
    meet_in_phases();
    hand_over();
    await_futures();
}
