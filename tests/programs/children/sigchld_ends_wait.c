// forks: start a child
// SIGCHLD comes when a child ends, and tells which one and how.
#include "../signals/handle.h"
#include "child.h"

static void test(void) {
    run_both(idle, idle);
    _exit(5);
}

int main(void) {
    siginfo_t info;
    sigset_t set = set_of(SIGCHLD);
    mask(SIG_BLOCK, SIGCHLD);
    pid_t child = start_child(test);
    assert(sigwaitinfo(&set, &info) == SIGCHLD);
    assert(info.si_pid == child && info.si_code == CLD_EXITED && info.si_status == 5);
    assert(waitpid(child, NULL, WNOHANG) == child);
}
