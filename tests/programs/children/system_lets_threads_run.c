// seeds: 50
// forks: dup2
// The shell that system starts ends only when another thread has fed it a line.
#include "../both.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int ends[2];

static void feed(void) {
    assert(write(ends[1], "7\n", 2) == 2);
}

static void run_shell(void) {
    int status = system("read status; exit $status");
    assert(WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

int main(void) {
    assert(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    run_both(feed, run_shell);
}
