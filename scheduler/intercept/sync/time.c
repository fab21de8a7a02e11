#include "scheduler/intercept/sync/time.h"

#include "scheduler/core/clock.h"
#include "scheduler/decide/fairness.h"
#include "scheduler/decide/haste.h"
#include "scheduler/intercept/sync/sync.h"

#include <sys/time.h>
#include <sys/times.h>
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
        return clock < 0 ? 0 : 86400 * SECOND;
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

uint64_t rb_after_timeout(const struct timespec *timeout) {
    return timeout ? rb_after(rb_nanoseconds(timeout)) : RB_FOREVER;
}

struct timespec rb_clock_reading(clockid_t clock, uint64_t time) {
    time += origin_of(clock);
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

uint64_t rb_deadline_at(clockid_t clock, const struct timespec *moment) {
    uint64_t time = rb_nanoseconds(moment);
    return time == RB_FOREVER ? time : time - RB_MIN(time, origin_of(clock));
}

/* A read takes a microsecond. In a loop that does little but read, each takes twice as long after
 * every 64, up to 128 microseconds, so a busy wait of one second is 8,000 rounds. */
enum { READ_COST = 1000, READS_A_DOUBLING = 64, MAX_DOUBLINGS = 7, POLL_EVENTS = 16 };

static struct {
    uint32_t last_event;
    uint32_t in_a_row;
} reads;

/* Reading takes time, so that a loop that polls a clock ends. */
static void read_clock(struct rb_thread *self, rb_site site) {
    rb_step(self, RB_OP_CLOCK, RB_CLOCK_OBJECT, site);
    rb_haste_note_reading(site);
    reads.in_a_row = rb_now.events - reads.last_event <= POLL_EVENTS ? reads.in_a_row + 1 : 0;
    reads.last_event = rb_now.events;
    uint64_t cost = READ_COST << RB_MIN(reads.in_a_row / READS_A_DOUBLING, MAX_DOUBLINGS);
    rb_clock.skipped += cost;
    rb_clock.cpu_time += cost;
    self->cpu_time += cost;
    if (cost > READ_COST)
        rb_fairness_charge(self, cost);
}

/* As in Linux, a negative id is a CPU clock. The number in it is 0 for the caller's own, and else a
 * thread's number plus 1. */
enum { CLOCK_NUMBER_SHIFT = 3, OF_THREAD = 4, BY_SCHEDULER = 2 };

/* The thread whose CPU time the clock counts, or NULL. */
static struct rb_thread *thread_of_clock(clockid_t clock) {
    uint32_t number = (uint32_t)~clock >> CLOCK_NUMBER_SHIFT;
    if (clock != CLOCK_THREAD_CPUTIME_ID && !(clock < 0 && clock & OF_THREAD))
        return NULL;
    struct rb_thread *thread = clock < 0 && number ? rb_thread_numbered(number - 1) : rb_now.thread;
    return thread && thread->next.state != RB_THREAD_FINISHED ? thread : NULL;
}

static bool is_process_clock(clockid_t clock) {
    return clock == CLOCK_PROCESS_CPUTIME_ID || (clock < 0 && (clock & 7) <= BY_SCHEDULER);
}

static bool is_clock(clockid_t clock) {
    return clock < 0 ? is_process_clock(clock) || thread_of_clock(clock)
                     : clock <= CLOCK_BOOTTIME_ALARM || clock == CLOCK_TAI;
}

RB_INTERCEPTOR int pthread_getcpuclockid(pthread_t handle, clockid_t *clock) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_getcpuclockid)(handle, clock);
    const struct rb_thread *thread = rb_is_scheduling() ? rb_thread_of(handle) : NULL;
    if (rb_is_scheduling() && (!thread || thread->next.state == RB_THREAD_FINISHED))
        return ESRCH;
    *clock = thread ? (clockid_t)(~(rb_number(thread) + 1) << CLOCK_NUMBER_SHIFT) | OF_THREAD |
                          BY_SCHEDULER
                    : CLOCK_THREAD_CPUTIME_ID;
    return 0;
}

/* Hidden code, such as a library's constructor, sees the same clock but makes no event. */
struct timespec rb_read_clock(clockid_t clock, uintptr_t caller) {
    static uint64_t hidden_reads;
    if (rb_self)
        read_clock(rb_self, rb_site_at(caller));
    const struct rb_thread *thread = thread_of_clock(clock);
    uint64_t time = thread                    ? rb_cpu_time_of(thread)
                    : is_process_clock(clock) ? rb_process_cpu_time()
                                              : rb_time();
    return rb_clock_reading(clock, rb_self ? time : time + ++hidden_reads);
}

/* The event of reading the clock also writes the result. */
static void note_result(const struct rb_system_call *call, long result, size_t size) {
    if (call->self && result && !rb_is_prebuilt(call->site))
        rb_detect_range(call->self, (uintptr_t)result, size, RB_WRITES, call->site);
}

long rb_clock_gettime(const struct rb_system_call *call) {
    if (!is_clock((clockid_t)call->a[0]))
        return -EINVAL;
    struct timespec time = rb_read_clock((clockid_t)call->a[0], call->caller);
    note_result(call, call->a[1], sizeof time);
    *(struct timespec *)call->a[1] = time;
    return 0;
}

long rb_clock_getres(const struct rb_system_call *call) {
    if (!is_clock((clockid_t)call->a[0]))
        return -EINVAL;
    rb_access_for(call->caller, (void *)call->a[1], sizeof(struct timespec), RB_WRITES);
    if (call->a[1])
        *(struct timespec *)call->a[1] = (struct timespec){.tv_nsec = 1};
    return 0;
}

RB_INTERCEPTOR int timespec_get(struct timespec *result, int base) {
    if (!rb_is_controlled() || base != TIME_UTC)
        return RB_REAL(timespec_get)(result, base);
    *result = rb_read_clock(CLOCK_REALTIME, RB_CALLER_ADDRESS);
    return base;
}

long rb_gettimeofday(const struct rb_system_call *call) {
    struct timespec time = rb_read_clock(CLOCK_REALTIME, call->caller);
    note_result(call, call->a[0], sizeof(struct timeval));
    if (call->a[0])
        TIMESPEC_TO_TIMEVAL((struct timeval *)call->a[0], &time);
    if (call->a[1])
        *(struct timezone *)call->a[1] = (struct timezone){0};
    return 0;
}

long rb_time_in_seconds(const struct rb_system_call *call) {
    time_t seconds = rb_read_clock(CLOCK_REALTIME, call->caller).tv_sec;
    note_result(call, call->a[0], sizeof seconds);
    if (call->a[0])
        *(time_t *)call->a[0] = seconds;
    return seconds;
}

RB_INTERCEPTOR clock_t clock(void) {
    if (!rb_is_controlled())
        return RB_REAL(clock)();
    struct timespec time = rb_read_clock(CLOCK_PROCESS_CPUTIME_ID, RB_CALLER_ADDRESS);
    return (clock_t)(rb_nanoseconds(&time) / (SECOND / CLOCKS_PER_SEC));
}

/* Only the process's own time is kept, and all of it is the user's. */
long rb_times(const struct rb_system_call *call) {
    enum { TICK = SECOND / 100 };
    struct timespec time = rb_read_clock(CLOCK_MONOTONIC, call->caller);
    note_result(call, call->a[0], sizeof(struct tms));
    if (call->a[0])
        *(struct tms *)call->a[0] =
            (struct tms){.tms_utime = (clock_t)(rb_process_cpu_time() / TICK)};
    return (long)(rb_nanoseconds(&time) / TICK);
}

static bool never(const struct rb_thread *thread RB_UNUSED) {
    return false;
}

int rb_sleep_until(struct rb_thread *self, uint64_t deadline, struct timespec *left, rb_site site) {
    static const struct rb_wait sleep_wait = {"in a sleep", never,
                                              .endings = RB_BY_CANCELLATION | RB_BY_HANDLER};
    rb_test_cancel(self);
    rb_announce(self, RB_OP_SLEEP, 0, site);
    rb_point_when(self, &sleep_wait, deadline);
    if (rb_wait_error(self) != EINTR)
        return 0;
    if (left)
        *left = rb_duration(deadline - RB_MIN(deadline, rb_time()));
    return EINTR;
}

static int sleep_by_clock(struct rb_thread *self, clockid_t clock, int flags,
                          const struct timespec *time, struct timespec *left, rb_site site) {
    if (!is_clock(clock) || thread_of_clock(clock) == self)
        return EINVAL;
    if (clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_REALTIME_COARSE ||
        clock == CLOCK_MONOTONIC_COARSE)
        return ENOTSUP;
    if (!rb_is_valid_timeout(time))
        return EINVAL;
    return flags & TIMER_ABSTIME ? rb_sleep_until(self, rb_deadline_at(clock, time), NULL, site)
                                 : rb_sleep_until(self, rb_after_timeout(time), left, site);
}

RB_INTERCEPTOR int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                                   struct timespec *left) {
    return rb_self ? sleep_by_clock(rb_self, clock, flags, time, left, RB_CALLER)
                   : RB_REAL(clock_nanosleep)(clock, flags, time, left);
}

long rb_clock_nanosleep(const struct rb_system_call *call) {
    return -sleep_by_clock(call->self, (clockid_t)call->a[0], (int)call->a[1], (void *)call->a[2],
                           (void *)call->a[3], call->site);
}

long rb_nanosleep(const struct rb_system_call *call) {
    return -sleep_by_clock(call->self, CLOCK_MONOTONIC, 0, (void *)call->a[0], (void *)call->a[1],
                           call->site);
}

RB_INTERCEPTOR int usleep(useconds_t microseconds) {
    if (!rb_self)
        return RB_REAL(usleep)(microseconds);
    return rb_failure(
        rb_sleep_until(rb_self, rb_after(microseconds * UINT64_C(1000)), NULL, RB_CALLER));
}

RB_INTERCEPTOR unsigned sleep(unsigned seconds) {
    if (!rb_self)
        return RB_REAL(sleep)(seconds);
    struct timespec left = {0};
    rb_sleep_until(rb_self, rb_after(seconds * SECOND), &left, RB_CALLER);
    return (unsigned)left.tv_sec;
}
