// expect: assertion
// allow: misuse data-race
// A file is closed twice. In between, another thread can be given the same descriptor.
#include "../both.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

static void finish_archive(int archive) {
    assert(write(archive, "end", 3) == 3);
#ifndef FIXED
    close(archive); // cause
#endif
}

static void pack(void) {
    int archive = open("/dev/null", O_WRONLY);
    finish_archive(archive);
    close(archive); // cause
}

static void log_line(void) {
    int log = open("/dev/null", O_WRONLY); // cause
    assert(write(log, "line", 4) == 4);    // cause
    close(log);
}

int main(void) {
    run_both(pack, log_line);
}
