// expect: assertion
// Two threads must take DEPTH turns in strict alternation, each turn one atomic among thousands.
// KIND is the noise around the turns, INSIDE the noise between them, COPIES the leaders' number.
#include "noise.h"

#include <assert.h>

#ifndef DEPTH
#define DEPTH 2
#endif
#ifndef KIND
#define KIND private_noise
#endif
#ifndef INSIDE
#define INSIDE (void)0
#endif
#ifndef COPIES
#define COPIES 1
#endif

static atomic_int phase;

static void *lead(void *unused) {
    KIND();
    phase = 1;
    INSIDE;
    if (DEPTH >= 4) {
        phase = 2;
        INSIDE;
    }
    phase = 3;
    KIND();
    return unused;
}

static void *follow(void *unused) {
    KIND();
    KIND();
    int matched = phase == 1;
    if (DEPTH >= 4) {
        INSIDE;
        matched = matched && phase == 2;
    }
    if (DEPTH % 2) {
        INSIDE;
        matched = matched && phase == 3;
    }
    assert(!matched);
    KIND();
    return unused;
}

int main(void) {
    run_threads(lead, COPIES, follow);
    return 0;
}
