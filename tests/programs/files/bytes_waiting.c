// expect: assertion
// FIONREAD reads a pipe's state, so the writer can run between two calls.
#include "../both.h"

#include <assert.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int ends[2];

static void feed(void) {
    assert(write(ends[1], "x", 1) == 1); // cause
}

static void ask_twice(void) {
    int first, second, input = ends[0];
    ioctl(input, FIONREAD, &first);  // cause
    ioctl(input, FIONREAD, &second); // cause
#ifdef FIXED
    assert(first <= second);
#else
    assert(first == second);
#endif
}

int main(void) {
    assert(pipe(ends) == 0);
    run_both(feed, ask_twice);
}
