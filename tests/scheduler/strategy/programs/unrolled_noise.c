// expect: assertion
// The noise is shared and has no loop, so each of its hundreds of sites runs once, as the window's
// do.
#include "noise.h"

#include <assert.h>

#define TIMES_4(code) code code code code
#define TIMES_256(code) TIMES_4(TIMES_4(TIMES_4(TIMES_4(code))))

static atomic_int statistic, ready, value;

static void *publish(void *unused) {
    TIMES_256(statistic++;)
    ready = 1;
    value = 1;
    TIMES_256(statistic++;)
    return unused;
}

static void *consume(void *unused) {
    TIMES_256(statistic++;)
    assert(!ready || value);
    TIMES_256(statistic++;)
    return unused;
}

int main(void) {
    run_threads(publish, 1, consume);
    return 0;
}
