// ppoll, pselect and epoll_pwait let a blocked signal in for as long as they wait, and no longer.
#define _GNU_SOURCE
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/select.h>

static pthread_t waiter;
static sigset_t open_mask;
static atomic_int taken;

static void count(int number) {
    taken++;
}

static void notify(void) {
    pthread_kill(waiter, SIGUSR1);
}

static void in_ppoll(void) {
    assert(taken == 0 && ppoll(NULL, 0, NULL, &open_mask) == -1 && errno == EINTR);
}

static void in_pselect(void) {
    assert(taken == 1 && pselect(0, NULL, NULL, NULL, NULL, &open_mask) == -1 && errno == EINTR);
}

static void in_epoll(void) {
    struct epoll_event event;
    int epoll = epoll_create1(0);
    assert(taken == 2 && epoll_pwait(epoll, &event, 1, -1, &open_mask) == -1 && errno == EINTR);
}

int main(void) {
    handle(SIGUSR1, count, 0);
    open_mask = mask(SIG_BLOCK, SIGUSR1);
    waiter = pthread_self();
    run_both(notify, in_ppoll);
    run_both(notify, in_pselect);
    run_both(notify, in_epoll);
    run_both(notify, idle);
    assert(taken == 3);
}
