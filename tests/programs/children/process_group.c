// forks: start a child
// seeds: 40
// A signal for a group reaches all of it, and a wait for the group reaps all of it.
#include "child.h"

#include <signal.h>

static void wait_for_ever(void) {
    for (;;)
        pause();
}

int main(void) {
    run_both(idle, idle);
    pid_t leader = start_child(wait_for_ever), member = start_child(wait_for_ever);
    assert(setpgid(leader, leader) == 0 && setpgid(member, leader) == 0);
    assert(getpgid(member) == leader && killpg(leader, SIGTERM) == 0);
    int reaped = 0;
    for (int status; waitpid(-leader, &status, 0) > 0; reaped++)
        assert(WTERMSIG(status) == SIGTERM);
    assert(reaped == 2);
}
