// expect: assertion
// seeds: 10
// A handler from on_exit runs, so its failing assertion is found.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <stdlib.h>

static void check(int status, void *expected) {
    assert(status == (long)expected); // cause
}

int main(void) {
    run_both(idle, idle);
#ifdef FIXED
    on_exit(check, (void *)0);
#else
    on_exit(check, (void *)1);
#endif
}
