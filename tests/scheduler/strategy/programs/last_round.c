// expect: assertion
// Every round opens a window, but only the last round's is harmful.
#include "noise.h"

#include <assert.h>

static atomic_int claimed, written;

static void *produce(void *unused) {
    for (volatile int round = 1; round <= NOISE; round++) {
        claimed = round;
        written = round;
    }
    return unused;
}

static void *finish(void *unused) {
    private_noise();
    assert(claimed < NOISE || written == NOISE);
    return unused;
}

int main(void) {
    run_threads(produce, 1, finish);
    return 0;
}
