// flags: -lm
// Each schedule starts with no floating-point exception raised. Each thread has its own flags,
// and its own resolver.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <fenv.h>
#include <resolv.h>
#include <sched.h>

static void divide(void) {
    volatile long double zero = 0, quotient = 1 / zero;
    (void)quotient;
    _res.retry = 9;
    sched_yield();
    assert(fetestexcept(FE_DIVBYZERO));
}

int main(void) {
    assert(!fetestexcept(FE_DIVBYZERO));
    run_both(divide, idle);
    assert(!fetestexcept(FE_DIVBYZERO) && _res.retry != 9);
    divide();
}
