// options: --faults thread,alloc
// At most two calls fail in a schedule, each with its error. A failed realloc keeps its block.
#include "../both.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

static int failures;

static void count(int error, int expected) {
    assert(error == expected && ++failures <= 2);
}

int main(void) {
    char *volatile block, *volatile larger;
    while (!(block = calloc(1, 8)))
        count(errno, ENOMEM);
    block[0] = 'x';
    while (!(larger = realloc(block, 4096)))
        count(errno, ENOMEM);
    assert(larger[0] == 'x');
    free(larger);
    pthread_t thread;
    for (int error; (error = pthread_create(&thread, NULL, perform, (void *)idle));)
        count(error, EAGAIN);
    return pthread_join(thread, NULL);
}
