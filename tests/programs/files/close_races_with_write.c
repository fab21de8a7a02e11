// expect: data-race
// Nothing orders a write to a descriptor with its close.
#include "../both.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int journal, error;

static void append(void) {
    if (write(journal, "line", 4) < 0) // cause
        error = errno;
}

static void shut(void) {
    close(journal); // cause
}

int main(void) {
    journal = open("/dev/null", O_WRONLY);
    run_racing(append, shut);
    return error != 0 && error != EBADF;
}
