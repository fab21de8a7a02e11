// seeds: 10
// The opposite of a timed stress test: the work ends by itself, and the sleeper must not wake.
#include "../both.h"

#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long operations;

static void watch(void) {
    sleep(30);
    abort();
}

static void work(void) {
    for (int i = 0; i < 50000; i++) {
        pthread_mutex_lock(&lock);
        operations++;
        pthread_mutex_unlock(&lock);
    }
}

int main(void) {
    start(watch);
    run_both(work, work);
}
