// expect: data-race
// A loader fills a buffer from a regular file while main uses it.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

static char buffer[64];

static void load(void) {
    int fd = open("/proc/self/exe", O_RDONLY);
    assert(read(fd, buffer, sizeof buffer) > 0); // cause
    close(fd);
}

static void use(void) {
    assert(buffer[0] != 'x'); // cause
}

int main(void) {
    run_racing(load, use);
}
