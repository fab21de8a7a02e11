// expect: assertion
// A handler makes a blocked read fail with EINTR, unless it has SA_RESTART.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <unistd.h>

#ifdef FIXED
enum { FLAGS = SA_RESTART };
#else
enum { FLAGS = 0 };
#endif

static int ends[2];
static pthread_t reader;

static void take_sample(int number) {}

static void feed(void) {
    pthread_kill(reader, SIGUSR1); // cause
    assert(write(ends[1], "x", 1) == 1);
}

static void take(void) {
    char byte;
    assert(read(ends[0], &byte, 1) == 1); // cause
}

int main(void) {
    assert(pipe(ends) == 0);
    handle(SIGUSR1, take_sample, FLAGS);
    reader = pthread_self();
    run_both(feed, take);
}
