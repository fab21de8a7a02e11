/* Timerfds. One is set to expire at once, and is then waited for, or not for an hour. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <poll.h>
#include <sys/timerfd.h>

enum { HOUR = 3600 };

static int timer;

static int create(clockid_t clock, int flags) {
    timer = timerfd_create(clock, flags);
    return timer < 0 ? -1 : 0;
}

static void begin(void) {
    while (CALL(create(some_clock(), TFD_NONBLOCK | PICK(0, TFD_CLOEXEC, 1))) != 0) {
    }
}

static void show(const struct itimerspec *setting) {
    SHOW(setting->it_value.tv_sec > HOUR / 2);
    SHOW(setting->it_interval.tv_sec);
}

static void set(void) {
    struct itimerspec old = {0}, new = {.it_interval.tv_sec = PICK(0, 0, HOUR, -1)};
    new.it_value = below(3) ? *some_duration() : (struct timespec){PICK(HOUR), 0};
    int flags = PICK(0, 0, TFD_TIMER_ABSTIME, 8);
    /* How often it has expired since the clock's start would depend on the date. */
    if (flags == TFD_TIMER_ABSTIME)
        new.it_interval.tv_sec = new.it_value.tv_sec = 0;
    if (CALL(timerfd_settime(timer, flags, &new, &old)) != 0)
        return;
    SHOW(old.it_interval.tv_sec);
    if (new.it_value.tv_nsec)
        CALL(poll(&(struct pollfd){timer, POLLIN, 0}, 1, -1));
}

static void step(void) {
    struct itimerspec setting = {0};
    uint64_t expirations[2] = {0};
    switch (below(6)) {
    case 0:
        CALL(timerfd_gettime(PICK(true, true, false) ? timer : -1, &setting));
        show(&setting);
        break;
    case 1:
        CALL(read(timer, expirations, PICK(0, 4, 8, 16)));
        SHOW(expirations[0]);
        break;
    case 2:
        CALL(write(timer, expirations, sizeof *expirations));
        break;
    case 3:
        CALL(poll(&(struct pollfd){timer, PICK(POLLIN, POLLOUT), 0}, 1, 0));
        break;
    default:
        set();
    }
}

static void end(void) {
    CALL(close(timer));
}

FAMILY(timerfd, .begin = begin, .step = step, .end = end);
