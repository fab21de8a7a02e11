// Ignoring a signal discards a pending one. That is a usual way to swallow SIGPIPE.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

int main(void) {
    int ends[2];
    run_both(idle, idle);
    mask(SIG_BLOCK, SIGPIPE);
    assert(pipe(ends) == 0 && close(ends[0]) == 0);
    assert(write(ends[1], "x", 1) == -1 && errno == EPIPE);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGPIPE, SIG_DFL);
    mask(SIG_UNBLOCK, SIGPIPE);
}
