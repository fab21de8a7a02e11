/* Barriers. Which thread is the serial one is left open, so only their number is shown. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

static pthread_barrier_t barrier;
static _Atomic int serial_threads;
static unsigned rounds;

static void pass(void) {
    for (unsigned i = 0; i < rounds; i++) {
        int result = pthread_barrier_wait(&barrier);
        serial_threads += result == PTHREAD_BARRIER_SERIAL_THREAD;
    }
}

static void step(void) {
    unsigned count = PICK(0, 1, 1, 2, INT_MAX, UINT_MAX);
    if (CALL(pthread_barrier_init(&barrier, NULL, count)) != 0)
        return;
    serial_threads = 0;
    rounds = pick_below("rounds", 4);
    if (count == 2)
        meanwhile(pass);
    if (count <= 2)
        pass();
    await_meanwhile();
    SHOW(serial_threads);
    CALL(pthread_barrier_destroy(&barrier));
}

FAMILY(barrier, .step = step);
