// stdio holds a stream's lock while it calls a cookie's function, so two threads may print to it,
// even if that function has to wait.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <stdio.h>
#include <unistd.h>

static FILE *journal;
static size_t total;

static ssize_t put(void *cookie, const char *text, size_t size) {
    usleep(10);
    total += size;
    return (ssize_t)size;
}

static void print(void) {
    fputs("line\n", journal);
    fflush(journal);
}

int main(void) {
    journal = fopencookie(NULL, "w", (cookie_io_functions_t){.write = put});
    run_both(print, print);
    fclose(journal);
    assert(total == 10);
}
