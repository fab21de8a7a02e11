// Without --faults, every thread starts and every allocation succeeds.
#include "../both.h"

#include <assert.h>
#include <stdlib.h>

static void allocate(void) {
    void *volatile block = malloc(8);
    assert(block);
    free(block);
}

int main(void) {
    pthread_t thread;
    assert(pthread_create(&thread, NULL, perform, (void *)allocate) == 0);
    allocate();
    return pthread_join(thread, NULL);
}
