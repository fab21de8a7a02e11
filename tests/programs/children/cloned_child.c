// forks: start a child
// seeds: 40
// flags: -D_GNU_SOURCE
// A child of clone that shares nothing is one of fork, and may leave by a raw system call.
#include "child.h"

#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

static int leave(void *status) {
    return (int)syscall(SYS_exit_group, *(int *)status);
}

int main(void) {
    static _Alignas(16) char stack[1 << 16];
    run_both(idle, idle);
    pid_t child = clone(leave, stack + sizeof stack, SIGCHLD, &(int){7});
    assert(WEXITSTATUS(status_of(child)) == 7);
}
