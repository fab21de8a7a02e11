// Two consumers empty a block of moodycamel's ConcurrentQueue, which the producer then uses again.
// The program is correct. Blocks are small, so that few items are needed.
#include <concurrentqueue/blockingconcurrentqueue.h>

#include <cassert>
#include <thread>

struct SmallBlocks : moodycamel::ConcurrentQueueDefaultTraits {
    static const size_t BLOCK_SIZE = 2;
    static const int MAX_SEMA_SPINS = 2;
};

int main() {
    constexpr int each = 3;
    moodycamel::BlockingConcurrentQueue<int, SmallBlocks> queue(2);
    int sums[2] = {};
    auto consume = [&](int *sum) {
        for (int i = 0, item; i < each; i++) {
            queue.wait_dequeue(item);
            *sum += item;
        }
    };
    std::thread first(consume, &sums[0]), second(consume, &sums[1]);
    for (int i = 1; i <= 2 * each; i++)
        queue.enqueue(i);
    first.join();
    second.join();
    assert(sums[0] + sums[1] == each * (2 * each + 1));
}
