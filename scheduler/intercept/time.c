/* Clocks and sleeps, on virtual time. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/sync.h"
#include "scheduler/worker/start.h"

#include <errno.h>
#include <sys/time.h>
#include <unistd.h>

#define SECOND UINT64_C(1000000000)

/* Every schedule begins on 2030-01-01 at 00:00 UTC, a day after boot. */
static uint64_t origin_of(clockid_t clock) {
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI:
        return 1893456000 * SECOND;
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID:
        return 0;
    default:
        return 86400 * SECOND;
    }
}

uint64_t rb_nanoseconds(const struct timespec *duration) {
    if (duration->tv_sec < 0)
        return 0;
    /* Half the range, so that a sum of two cannot overflow: 292 years. */
    if ((uint64_t)duration->tv_sec >= INT64_MAX / SECOND)
        return RB_FOREVER;
    return (uint64_t)duration->tv_sec * SECOND + (uint64_t)duration->tv_nsec;
}

struct timespec rb_clock_reading(clockid_t clock, uint64_t time) {
    time += origin_of(clock);
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

uint64_t rb_deadline_at(clockid_t clock, const struct timespec *moment) {
    uint64_t time = rb_nanoseconds(moment);
    return time == RB_FOREVER ? time : time - RB_MIN(time, origin_of(clock));
}

/* Hidden code, such as a library's constructor, sees the same clock but makes no event. */
static struct timespec now(clockid_t clock, uintptr_t caller) {
    static uint64_t hidden_reads;
    uint64_t time =
        rb_self ? rb_read_clock(rb_self, rb_site_at(caller)) : rb_time() + ++hidden_reads;
    return rb_clock_reading(clock, time);
}

RB_INTERCEPTOR int clock_gettime(clockid_t clock, struct timespec *result) {
    if (!rb_controlled)
        return RB_REAL(clock_gettime)(clock, result);
    *result = now(clock, RB_CALLER_ADDRESS);
    return 0;
}

RB_INTERCEPTOR int timespec_get(struct timespec *result, int base) {
    if (!rb_controlled || base != TIME_UTC)
        return RB_REAL(timespec_get)(result, base);
    *result = now(CLOCK_REALTIME, RB_CALLER_ADDRESS);
    return base;
}

RB_DEFINE_AS("gettimeofday", int, time_of_day, struct timeval *result, struct timezone *zone) {
    if (!rb_controlled)
        return RB_REAL_AS("gettimeofday", time_of_day)(result, zone);
    struct timespec time = now(CLOCK_REALTIME, RB_CALLER_ADDRESS);
    if (result)
        TIMESPEC_TO_TIMEVAL(result, &time);
    if (zone)
        *zone = (struct timezone){0};
    return 0;
}

RB_INTERCEPTOR time_t time(time_t *result) {
    if (!rb_controlled)
        return RB_REAL(time)(result);
    time_t seconds = now(CLOCK_REALTIME, RB_CALLER_ADDRESS).tv_sec;
    if (result)
        *result = seconds;
    return seconds;
}

RB_INTERCEPTOR clock_t clock(void) {
    if (!rb_controlled)
        return RB_REAL(clock)();
    struct timespec time = now(CLOCK_PROCESS_CPUTIME_ID, RB_CALLER_ADDRESS);
    return (clock_t)(rb_nanoseconds(&time) / (SECOND / CLOCKS_PER_SEC));
}

static bool never(const struct rb_thread *thread) {
    (void)thread;
    return false;
}

void rb_sleep_until(struct rb_thread *self, uint64_t deadline, rb_site site) {
    static const struct rb_wait sleep_wait = {"in a sleep", never, NULL};
    rb_announce(self, RB_OP_SLEEP, 0, site);
    rb_point_when(self, &sleep_wait, deadline);
}

static void sleep_for(uint64_t duration, uintptr_t caller) {
    rb_sleep_until(rb_self, rb_after(duration), rb_site_at(caller));
}

int rb_sleep_by_clock(struct rb_thread *self, clockid_t clock, int flags,
                      const struct timespec *time, rb_site site) {
    if (!rb_is_valid_time(time))
        return EINVAL;
    uint64_t deadline =
        flags & TIMER_ABSTIME ? rb_deadline_at(clock, time) : rb_after(rb_nanoseconds(time));
    rb_sleep_until(self, deadline, site);
    return 0;
}

RB_INTERCEPTOR int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                                   struct timespec *left) {
    return rb_self ? rb_sleep_by_clock(rb_self, clock, flags, time, RB_CALLER)
                   : RB_REAL(clock_nanosleep)(clock, flags, time, left);
}

RB_INTERCEPTOR int nanosleep(const struct timespec *duration, struct timespec *left) {
    if (!rb_self || !rb_is_valid_time(duration) || duration->tv_sec < 0)
        return RB_REAL(nanosleep)(duration, left);
    sleep_for(rb_nanoseconds(duration), RB_CALLER_ADDRESS);
    return 0;
}

RB_INTERCEPTOR int usleep(useconds_t microseconds) {
    if (!rb_self)
        return RB_REAL(usleep)(microseconds);
    sleep_for(microseconds * UINT64_C(1000), RB_CALLER_ADDRESS);
    return 0;
}

RB_INTERCEPTOR unsigned sleep(unsigned seconds) {
    if (!rb_self)
        return RB_REAL(sleep)(seconds);
    sleep_for(seconds * SECOND, RB_CALLER_ADDRESS);
    return 0;
}
