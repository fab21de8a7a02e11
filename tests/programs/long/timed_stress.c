// expect: assertion
// seeds: 30
// options: --max-stall 0
// In a timed stress test, a watchdog does not fire, the workers get to work, and the update that
// they lose is found.
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int stop;
static atomic_long counted, made;

static void watch(void) {
    sleep(60);
    abort();
}

static void work(void) {
    long rounds = 0;
    for (; !stop; rounds++) {
#ifdef FIXED
        counted++;
#else
        counted = counted + 1; // cause
#endif
    }
    made += rounds;
}

int main(void) {
    start(watch);
    pthread_t first = start(work), second = start(work);
    usleep(50000);
    stop = 1;
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    assert(made > 0 && counted == made);
}
