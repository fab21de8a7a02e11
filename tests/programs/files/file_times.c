// A file's times follow the clock that the program sees, and so does times().
#include "../both.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

static void nap(void) {
    sleep(2);
}

int main(void) {
    struct tms used;
    struct stat made, written;
    int file = fileno(tmpfile());
    assert(fstat(file, &made) == 0 && labs(time(NULL) - made.st_mtime) < 60);
    clock_t before = times(&used);
    run_both(nap, idle);
    assert(times(&used) - before > sysconf(_SC_CLK_TCK));
    assert(write(file, "x", 1) == 1 && fstat(file, &written) == 0);
    assert(written.st_mtime > made.st_mtime && labs(time(NULL) - written.st_mtime) < 60);
}
