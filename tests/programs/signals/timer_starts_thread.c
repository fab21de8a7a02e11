// expect: data-race
// allow: assertion
// A timer's function runs in a thread of its own. It is ordered after what came before the timer
// was set, and not after what follows.
#include <assert.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>

static sem_t fired;
static int requests;

static void expire(union sigval value) {
    requests++; // cause
    sem_post(value.sival_ptr);
}

int main(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = expire,
                             .sigev_value.sival_ptr = &fired};
    sem_init(&fired, 0, 0);
    assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    requests++;
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 10000000}}, NULL);
#ifndef FIXED
    requests++; // cause
#endif
    sem_wait(&fired);
    assert(requests >= 2);
    return timer_delete(timer);
}
