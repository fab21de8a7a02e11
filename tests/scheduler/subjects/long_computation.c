/* A computation that polls a flag for longer than the budget of a spin. Its state is in a register,
 * or with -DIN_MEMORY only in a global. */
#include "../../programs/both.h"

#include <stdatomic.h>

enum { ROUNDS = 20000000 };

static atomic_int cancelled;
#ifdef IN_MEMORY
static volatile long step;
#endif

static void compute(void) {
#ifndef IN_MEMORY
    long step = 0;
#endif
    while (step < ROUNDS && !atomic_load_explicit(&cancelled, memory_order_relaxed))
        step++;
}

int main(void) {
    run_both(compute, idle);
}