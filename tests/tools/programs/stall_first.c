/* A watchdog of 100 ms, which a stall often fires, and a failure that is far rarer. */
#include "../../programs/both.h"

#include <assert.h>
#include <racebench/racebench.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int done;

static void watch(void) {
    usleep(100000);
    if (!done)
        abort();
}

static void work(void) {
    done = 1;
    assert(rb_random(200) != 7);
}

int main(void) {
    run_both(watch, work);
}
