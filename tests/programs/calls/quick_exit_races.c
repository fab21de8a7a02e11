// expect: data-race
// Other threads run on while the handlers of quick_exit do, and those of exit do not run.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <sched.h>
#include <stdlib.h>

static int entries;

static void enter(void) {
    entries++; // cause
}

static void flush(void) {
    assert(entries < 2); // cause
}

int main(void) {
    atexit(abort);
    at_quick_exit(flush);
#ifdef FIXED
    run_both(enter, idle);
#else
    pthread_detach(start(enter));
    sched_yield();
#endif
    quick_exit(0);
}
