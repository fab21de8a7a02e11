// expect: assertion
// options: --scheduler exhaustive
// A poll that gives up after 100 tries can fail. An exhaustive search must not pass it.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>

static atomic_int ready;

static void announce(void) {
    ready = 1; // cause
}

static void await(void) {
    int tries = 0;
    while (tries < 100 && !ready) // cause
        tries++;
#ifndef FIXED
    assert(tries < 100);
#endif
}

int main(void) {
    run_both(announce, await);
}
