// expect: assertion
// A writer counts up a thousand times and then, once, shows a value that no poll may see.
#include "noise.h"

#include <assert.h>

static atomic_int level;

static void *fill(void *unused) {
    for (int i = 0; i < NOISE; i++)
        level++;
    level = -1;
    level = 0;
    for (int i = 0; i < NOISE; i++)
        level++;
    return unused;
}

static void *poll_level(void *unused) {
    static atomic_int polls;
    for (int i = 0; i < NOISE; i++) {
        assert(level >= 0);
        polls++;
    }
    return unused;
}

int main(void) {
    run_threads(fill, 1, poll_level);
    return 0;
}
