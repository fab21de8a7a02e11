// expect: data-race
// forks: start a child
// A runner executes itself for the test, which races. Another thread than the one that forked
// waits.
#include "child.h"

static const char *self;
static pid_t child;
static int counter;

static void bump(void) {
    counter++; // cause
}

static void execute_test(void) {
    execl(self, self, "test", (char *)NULL);
    _exit(127);
}

static void reap(void) {
    assert(status_of(child) == 0);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        run_racing(bump, bump);
        return counter == 0;
    }
    self = argv[0];
    child = start_child(execute_test);
    run_both(reap, idle);
}
