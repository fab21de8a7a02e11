/* As explored.c, in C++ and with Criterion's newer assertions. */
#include <atomic>
#include <criterion/criterion.h>
#include <criterion/new/assert.h>
#include <racebench/criterion.h>
#include <stdexcept>
#include <thread>

static bool worker_came_first() {
    std::atomic<bool> done{false};
    std::thread worker([&] { done = true; });
    bool first = done;
    worker.join();
    return first;
}

Test(faulty, newer_assertion) {
    rb_explore(100);
    int first = worker_came_first();
    cr_assert(eq(int, first, 0));
}

Test(faulty, exception) {
    rb_explore(100);
    if (worker_came_first())
        throw std::runtime_error("the worker came first");
}
