// seeds: 30
// Nobody sleeps: each thread works until the clock says that two seconds have passed.
#include "../both.h"

#include <assert.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long operations;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void work(void) {
    for (double deadline = now() + 2; now() < deadline;) {
        pthread_mutex_lock(&lock);
        operations++;
        pthread_mutex_unlock(&lock);
    }
}

int main(void) {
    double began = now();
    run_both(work, work);
    assert(operations > 0 && now() - began >= 2 && now() - began < 10);
}
