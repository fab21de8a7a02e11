// flags: -std=c++20
// Correct. In libstdc++ 16 the load that ends a wait is inside the shared library.
#include <atomic>
#include <cassert>
#include <chrono>
#include <latch>
#include <semaphore>
#include <thread>

static int after_latch, after_flag, after_semaphore;

int main() {
    std::latch done(1);
    std::atomic<int> flag;
    std::binary_semaphore posted(0);
    std::jthread worker([&] {
        after_latch = 1;
        done.count_down();
        after_flag = 1;
        flag = 1;
        flag.notify_one();
        after_semaphore = 1;
        posted.release();
    });
    done.wait();
    assert(after_latch == 1);
    flag.wait(0);
    assert(after_flag == 1);
    while (!posted.try_acquire_for(std::chrono::milliseconds(1)))
        continue;
    assert(after_semaphore == 1);
}
