// A POSIX timer sends its signal with its value, and not before its time.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <time.h>

static timer_t timer;
static struct timespec began;

static void arm(void) {
    assert(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 50000000}}, NULL) == 0);
}

static void await(void) {
    siginfo_t info;
    struct timespec now;
    sigset_t set = set_of(SIGRTMIN);
    assert(sigwaitinfo(&set, &info) == SIGRTMIN);
    assert(info.si_code == SI_TIMER && info.si_value.sival_int == 7);
    clock_gettime(CLOCK_MONOTONIC, &now);
    assert((now.tv_sec - began.tv_sec) * 1000000000 + now.tv_nsec - began.tv_nsec >= 50000000);
}

int main(void) {
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = 7};
    struct itimerspec left;
    mask(SIG_BLOCK, SIGRTMIN);
    assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    clock_gettime(CLOCK_MONOTONIC, &began);
    run_both(arm, await);
    assert(timer_gettime(timer, &left) == 0 && left.it_value.tv_nsec == 0);
    return timer_delete(timer);
}
