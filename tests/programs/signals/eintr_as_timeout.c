// expect: assertion
// Every failure of a timed wait is taken for a timeout, though a signal can end the wait early.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <errno.h>
#include <semaphore.h>
#include <time.h>

static sem_t finished;
static pthread_t waiter;

static void take_sample(int number) {}

static void wait_an_hour(void) {
    struct timespec deadline = {time(NULL) + 3600, 0};
    int result = sem_timedwait(&finished, &deadline); // cause
#ifdef FIXED
    while (result != 0 && errno == EINTR)
        result = sem_timedwait(&finished, &deadline);
#endif
    assert(result == 0);
}

static void work(void) {
    pthread_kill(waiter, SIGUSR1); // cause
    sem_post(&finished);
}

int main(void) {
    handle(SIGUSR1, take_sample, 0);
    sem_init(&finished, 0, 0);
    waiter = pthread_self();
    run_both(work, wait_an_hour);
}
