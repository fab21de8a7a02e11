/* timerfds on virtual time. */
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/intercept/io/io.h"
#include "scheduler/intercept/sync/time.h"

#include <fcntl.h>
#include <sys/timerfd.h>

static RB_TABLE struct timer {
    uint32_t conduit;
    clockid_t clock;
    uint64_t expiry; /* RB_FOREVER while it is disarmed */
    uint64_t period;
    bool unread; /* so that a further expiry would wake nobody */
} timers[1024];
static size_t timer_count;

static struct timer *timer_of(uint32_t conduit) {
    for (size_t i = 0; i < timer_count; i++)
        if (timers[i].conduit == conduit)
            return &timers[i];
    return NULL;
}

long rb_timerfd_create(const struct rb_system_call *call) {
    int flags = (int)call->a[1];
    if (timer_count == RB_COUNT(timers))
        rb_refuse("the program has more than the limit of %zu timerfds", RB_COUNT(timers));
    clockid_t clock = (clockid_t)call->a[0];
    bool is_alarm = clock == CLOCK_REALTIME_ALARM || clock == CLOCK_BOOTTIME_ALARM;
    if (flags & ~(TFD_CLOEXEC | TFD_NONBLOCK) ||
        !(rb_is_wait_clock(clock) || clock == CLOCK_BOOTTIME || is_alarm))
        return -EINVAL;
    /* The two calls' flags are the same bits. */
    long fd = rb_opened(RB_KERNEL(SYS_eventfd2, 0, flags), RB_TIMERFD, 0);
    if (fd >= 0)
        timers[timer_count++] =
            (struct timer){rb_end_of((int)fd).conduit, clock, RB_FOREVER, 0, false};
    return fd;
}

static void arm(struct timer *timer, int fd, int flags, const struct itimerspec *setting) {
    uint64_t missed, value = rb_nanoseconds(&setting->it_value);
    if (timer->unread)
        rb_syscall(SYS_read, fd, &missed, sizeof missed);
    timer->unread = false;
    timer->period = rb_nanoseconds(&setting->it_interval);
    timer->expiry = value == 0                  ? RB_FOREVER
                    : flags & TFD_TIMER_ABSTIME ? rb_deadline_at(timer->clock, &setting->it_value)
                                                : rb_after(value);
}

long rb_timerfd_exchange(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    bool sets = call->number == SYS_timerfd_settime;
    const struct itimerspec *setting = sets ? (void *)call->a[2] : NULL;
    struct itimerspec *old = (void *)call->a[sets ? 3 : 1];
    int fd = (int)call->a[0];
    struct rb_end end = rb_end_of(fd);
    if (self)
        rb_descriptor_step(self, RB_OP_SIGNAL, end, call->site);
    struct timer *timer = end.kind == RB_TIMERFD ? timer_of(end.conduit) : NULL;
    if (setting &&
        ((int)call->a[1] & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET) ||
         !rb_is_valid_timeout(&setting->it_value) || !rb_is_valid_timeout(&setting->it_interval)))
        return -EINVAL;
    if (!timer)
        return rb_syscall(SYS_fcntl, fd, F_GETFD) < 0 ? -EBADF : -EINVAL;
    uint64_t left =
        timer->expiry == RB_FOREVER ? 0 : timer->expiry - RB_MIN(timer->expiry, rb_time());
    struct itimerspec before = {rb_duration(timer->period), rb_duration(left)};
    if (setting)
        arm(timer, fd, (int)call->a[1], setting);
    if (old)
        *old = before;
    if (setting && self) {
        rb_release_through(self, end);
        rb_conduit_changed(self, end);
    }
    return 0;
}

uint64_t rb_next_expiry(void) {
    uint64_t first = RB_FOREVER;
    for (size_t i = 0; i < timer_count; i++)
        if (!timers[i].unread)
            first = RB_MIN(first, timers[i].expiry);
    return first;
}

void rb_fire_timers(struct rb_thread *self) {
    for (struct timer *timer = timers; timer < timers + timer_count; timer++) {
        if (timer->expiry > rb_time())
            continue;
        bool repeats = timer->period && timer->period != RB_FOREVER;
        uint64_t count = repeats ? 1 + (rb_time() - timer->expiry) / timer->period : 1;
        timer->expiry = repeats ? timer->expiry + count * timer->period : RB_FOREVER;
        timer->unread = true;
        int fd = rb_descriptor_for(timer->conduit, 0);
        struct rb_end end = rb_end_of(fd);
        rb_syscall(SYS_write, fd, &count, sizeof count);
        rb_conduit_changed(self, end);
    }
}

void rb_timer_was_read(uint32_t conduit) {
    struct timer *timer = timer_of(conduit);
    if (timer)
        timer->unread = false;
}

void rb_timer_forget(uint32_t conduit) {
    struct timer *timer = timer_of(conduit);
    if (timer)
        *timer = timers[--timer_count];
}
