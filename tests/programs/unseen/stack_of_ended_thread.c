// expect: use-after-free
// A thread hands out the address of its local variable, and is joined before that is read.
#define _GNU_SOURCE
#include "../both.h"

static int *volatile result;

static void compute(void) {
#ifdef FIXED
    static
#endif
        int sum = 42;
    result = &sum; // cause
}

int main(void) {
    run_both(compute, idle);
    return *result != 42; // cause
}
