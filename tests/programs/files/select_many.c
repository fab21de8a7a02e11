// Linux accepts an nfds past the size of the set, if no such descriptor is open.
#include "../both.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/select.h>
#include <unistd.h>

int main(void) {
    run_both(idle, idle);
    int ends[2];
    assert(pipe(ends) == 0 && write(ends[1], "x", 1) == 1);
    fd_set *readable = calloc(1, sizeof *readable);
    FD_SET(ends[0], readable);
    assert(select(65536, readable, NULL, NULL, NULL) == 1);
}
