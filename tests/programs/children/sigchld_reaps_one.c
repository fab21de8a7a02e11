// expect: deadlock
// forks: start a child
// Two children that end while SIGCHLD is blocked send one signal, and its handler reaps only one.
#include "../signals/handle.h"
#include "child.h"

#include <stdatomic.h>

static atomic_int reaped;

static void reap(int number) {
    while (waitpid(-1, NULL, WNOHANG) > 0) { // cause
        reaped++;
#ifndef FIXED
        break;
#endif
    }
}

static void await_end(pid_t child) {
    siginfo_t info;
    assert(waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0);
}

int main(void) {
    run_both(idle, idle);
    handle(SIGCHLD, reap, 0);
    sigset_t open = mask(SIG_BLOCK, SIGCHLD);
    await_end(start_child(idle));
    await_end(start_child(idle));
    while (reaped < 2)
        sigsuspend(&open); // cause
}
