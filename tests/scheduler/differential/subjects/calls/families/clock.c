/* Clocks and sleeps. Of a time, only what must hold on any machine is shown. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <sched.h>
#include <sys/time.h>

static long nanoseconds(const struct timespec *time) {
    return time->tv_sec * 1000000000 + time->tv_nsec;
}

static long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds(&time);
}

static clockid_t any_clock(void) {
    return PICK(CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_BOOTTIME, CLOCK_TAI, CLOCK_MONOTONIC_RAW,
                CLOCK_REALTIME_COARSE, CLOCK_MONOTONIC_COARSE, CLOCK_THREAD_CPUTIME_ID, 10, 99);
}

static void step(void) {
    struct timespec time = {0};
    const struct timespec *wanted;
    struct timeval day;
    clockid_t clock;
    long start = now(CLOCK_MONOTONIC);
    switch (below(9)) {
    case 0:
        CALL(clock_gettime(any_clock(), &time));
        SHOW(time.tv_nsec >= 0 && time.tv_nsec < 1000000000);
        break;
    case 1:
        CALL(clock_getres(any_clock(), PICK(false, true) ? &time : NULL));
        SHOW(nanoseconds(&time) > 0);
        break;
    case 2:
        wanted = some_duration();
        if (CALL(nanosleep(wanted, &time)) == 0)
            SHOW(now(CLOCK_MONOTONIC) - start >= nanoseconds(wanted));
        SHOW(nanoseconds(&time));
        break;
    case 3:
        clock = any_clock();
        CALL(clock_nanosleep(clock, 0, some_duration(), NULL));
        break;
    case 4:
        clock = PICK(CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_BOOTTIME, 99);
        wanted = some_deadline(clock);
        if (CALL(clock_nanosleep(clock, TIMER_ABSTIME, wanted, NULL)) == 0)
            SHOW(now(clock) >= nanoseconds(wanted));
        break;
    case 5:
        CALL(usleep(PICK(0, 10)));
        CALL(sched_yield());
        break;
    case 6:
        CALL(gettimeofday(&day, NULL));
        SHOW(day.tv_usec >= 0 && day.tv_usec < 1000000);
        break;
    case 7:
        CALL(timespec_get(&time, PICK(TIME_UTC, 0, 99)));
        break;
    default:
        CALL(pthread_getcpuclockid(pthread_self(), &clock));
        CALL(clock_gettime(clock, &time));
    }
}

FAMILY(clock, .step = step);
