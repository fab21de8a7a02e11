// Closing or using a descriptor that is closed gives EBADF, and is no finding.
#include "../both.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int file;

static void shut(void) {
    assert(close(file) == 0);
}

int main(void) {
    file = open("/dev/null", O_WRONLY);
    run_both(shut, idle);
    assert(close(file) == -1 && errno == EBADF);
    assert(write(file, "x", 1) == -1 && errno == EBADF);
}
