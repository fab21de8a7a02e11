// An alarm ends a read that nothing else would. It is longer than any stall, so the read has begun.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

static void ring(int number) {}

static void read_in_vain(void) {
    int ends[2];
    char byte;
    assert(pipe(ends) == 0);
    mask(SIG_UNBLOCK, SIGALRM);
    alarm(3);
    assert(read(ends[0], &byte, 1) == -1 && errno == EINTR && alarm(0) == 0);
}

int main(void) {
    handle(SIGALRM, ring, 0);
    mask(SIG_BLOCK, SIGALRM);
    run_both(read_in_vain, idle);
}
