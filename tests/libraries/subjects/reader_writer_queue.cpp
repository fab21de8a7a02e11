// A queue for one producer and one consumer, which has to grow. With -DFAULTY it has two producers.
#include <readerwriterqueue/readerwriterqueue.h>

#include <cassert>
#include <thread>

int main() {
    constexpr int items = 6;
    moodycamel::BlockingReaderWriterQueue<int> queue(2);
    auto produce = [&] {
        for (int i = 1; i <= items; i++)
            queue.enqueue(i);
    };
    std::thread producer(produce);
#ifdef FAULTY
    queue.enqueue(0);
#endif
    for (int expected = 1, item; expected <= items; expected += item != 0) {
        queue.wait_dequeue(item);
        assert(item == expected || item == 0);
    }
    producer.join();
}
