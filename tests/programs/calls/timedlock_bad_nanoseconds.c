// A timed lock with 1e9 nanoseconds gives EINVAL, but only if it would have to wait.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <errno.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const struct timespec invalid = {.tv_nsec = 1000000000};

static void try(void) {
    assert(pthread_mutex_timedlock(&mutex, &invalid) == EINVAL);
}

int main(void) {
    assert(pthread_mutex_timedlock(&mutex, &invalid) == 0);
    run_both(try, idle);
    pthread_mutex_unlock(&mutex);
}
