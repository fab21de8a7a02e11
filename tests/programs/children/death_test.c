// forks: start a child
// A child's failed assertion, fatal signal or exit status is no finding if its parent expects it.
#include "child.h"

#include <signal.h>
#include <stdlib.h>

static void fail(void) {
    assert(getpid() == 0);
}

static void fail_in_thread(void) {
    run_both(fail, idle);
}

static void fault(void) {
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void give_up(void) {
    exit(3);
}

static void hang(void) {
    pause();
}

static void expect_signal(pid_t child, int number) {
    int status = status_of(child);
    assert(WIFSIGNALED(status) && WTERMSIG(status) == number);
}

int main(void) {
    expect_signal(start_child(fail_in_thread), SIGABRT);
    expect_signal(start_child(fault), SIGSEGV);
    int status = status_of(start_child(give_up));
    assert(WIFEXITED(status) && WEXITSTATUS(status) == 3);
    pid_t child = start_child(hang);
    assert(kill(child, SIGKILL) == 0);
    expect_signal(child, SIGKILL);
}
