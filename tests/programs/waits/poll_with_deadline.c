// A poll that reads the clock gives the other thread a little longer than --max-stall to answer.
#include <racebench/racebench.h>

#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <time.h>

enum { STEPS = 500 };

static atomic_int steps, rounds;

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* One that counts its rounds does not look like a spin. */
static void await_answer(void) {
    unsigned counts = rb_random(2);
    for (long deadline = milliseconds() + 1100; steps < STEPS;) {
        assert(milliseconds() < deadline);
        if (counts)
            rounds++;
    }
}

static void answer(void) {
    for (int i = 0; i < STEPS; i++)
        steps++;
}

int main(void) {
    run_both(await_answer, answer);
}
