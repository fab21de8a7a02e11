// expect: deadlock
// forks: start a child
// The child reads to the end of a pipe, but has kept its own copy of the end that writes.
#include "child.h"

static int requests[2], replies[2];

static void echo(void) {
#ifdef FIXED
    close(requests[1]);
#endif
    for (char byte; read(requests[0], &byte, 1) == 1;) // cause
        assert(write(replies[1], &byte, 1) == 1);
}

static void ask(void) {
    char byte;
    assert(write(requests[1], "x", 1) == 1 && read(replies[0], &byte, 1) == 1 && byte == 'x');
    close(requests[1]);
}

int main(void) {
    assert(pipe(requests) == 0 && pipe(replies) == 0);
    pid_t child = start_child(echo);
    run_both(ask, idle);
    return status_of(child) != 0;
}
