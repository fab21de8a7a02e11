/* Clocks and sleeps, on virtual time. */
#ifndef RB_INTERCEPT_SYNC_TIME_H
#define RB_INTERCEPT_SYNC_TIME_H

#include "scheduler/intercept/intercept.h"

#include <time.h>

/* Returns 0, or EINTR with the rest of the sleep in `left`, which may be NULL. */
int rb_sleep_until(struct rb_thread *self, uint64_t deadline, struct timespec *left, rb_site site);

/* The event of reading a clock, for the code at `caller`. */
struct timespec rb_read_clock(clockid_t clock, uintptr_t caller);

/* What `clock` reads at a virtual time, and the virtual time at which it reads `moment`. */
struct timespec rb_clock_reading(clockid_t clock, uint64_t time);
uint64_t rb_deadline_at(clockid_t clock, const struct timespec *moment);
/* A negative duration is 0, and one too long to count is RB_FOREVER. */
uint64_t rb_nanoseconds(const struct timespec *duration);

static inline struct timespec rb_duration(uint64_t nanoseconds) {
    return rb_clock_reading(CLOCK_PROCESS_CPUTIME_ID, nanoseconds);
}

static inline bool rb_is_valid_time(const struct timespec *time) {
    return time->tv_nsec >= 0 && time->tv_nsec < 1000000000;
}

/* The C library's timed waits take no other. */
static inline bool rb_is_wait_clock(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
}

static inline bool rb_is_valid_deadline(clockid_t clock, const struct timespec *until) {
    return rb_is_wait_clock(clock) && rb_is_valid_time(until);
}

/* Both take NULL for no timeout. */
static inline bool rb_is_valid_timeout(const struct timespec *timeout) {
    return !timeout || (timeout->tv_sec >= 0 && rb_is_valid_time(timeout));
}
uint64_t rb_after_timeout(const struct timespec *timeout);

rb_handler rb_clock_gettime, rb_clock_getres, rb_gettimeofday, rb_time_in_seconds, rb_times,
    rb_nanosleep, rb_clock_nanosleep;

#endif
