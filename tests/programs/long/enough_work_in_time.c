// seeds: 10
// options: --max-stall 0
// A test may demand some throughput, which the quickest clock would deny it.
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int stop;
static atomic_long operations;

static void work(void) {
    while (!stop)
        operations++;
}

static void stop_later(void) {
    usleep(10000);
    stop = 1;
}

int main(void) {
    run_both(work, stop_later);
    assert(operations > 100000);
}
