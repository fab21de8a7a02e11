#include "scheduler/intercept/process/timer.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/life.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/sync/time.h"

#include <limits.h>
#include <sys/time.h>
#include <unistd.h>

/* The first three are setitimer's. A timer_t is an index. */
enum { INTERVAL_TIMERS = ITIMER_PROF + 1 };

static RB_TABLE struct timer {
    bool exists;
    bool is_pending; /* its signal is, so a further expiry is only an overrun */
    clockid_t clock;
    uint64_t deadline; /* 0 while it is disarmed */
    uint64_t period;
    int overruns;
    struct sigevent event;
} timers[256];
static size_t timer_count;

/* A thread's CPU clock is taken for the process's. */
static bool is_on_cpu_time(const struct timer *timer) {
    return timer->clock < 0 || timer->clock == CLOCK_PROCESS_CPUTIME_ID ||
           timer->clock == CLOCK_THREAD_CPUTIME_ID;
}

static uint64_t time_of(const struct timer *timer) {
    return is_on_cpu_time(timer) ? rb_process_cpu_time() : rb_time();
}

/* One that would end the program is a watchdog, and a deadlock says more than it could. */
static bool is_heard(int signal) {
    if (rb_has_handler(signal) || (rb_own_member && !rb_is_ignored(signal)))
        return true;
    bool all_block = true;
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        const struct rb_thread *thread = rb_threads.all[i];
        if (thread->signals.awaited & rb_signal_bit(signal))
            return true;
        all_block &= thread->next.state == RB_THREAD_FINISHED ||
                     thread->signals.blocked & rb_signal_bit(signal);
    }
    return all_block;
}

static uint64_t next_signal_of(const struct timer *timer) {
    int how = timer->event.sigev_notify;
    bool matters = timer->deadline && !timer->is_pending && how != SIGEV_NONE &&
                   (how == SIGEV_THREAD || is_heard(timer->event.sigev_signo));
    return matters ? timer->deadline : RB_FOREVER;
}

static uint64_t first_deadline(bool on_cpu_time) {
    uint64_t first = RB_FOREVER;
    for (size_t i = 0; i < timer_count; i++)
        if (is_on_cpu_time(&timers[i]) == on_cpu_time)
            first = RB_MIN(first, next_signal_of(&timers[i]));
    return first;
}

uint64_t rb_next_timer(void) {
    return first_deadline(false);
}

bool rb_has_cpu_timer(void) {
    return first_deadline(true) != RB_FOREVER;
}

bool rb_is_cpu_timer_due(void) {
    return first_deadline(true) <= rb_process_cpu_time();
}

/* Moves the deadline past the present. Returns how often the timer has expired on the way. */
static uint64_t catch_up(struct timer *timer) {
    if (!timer->deadline || timer->deadline > time_of(timer))
        return 0;
    bool repeats = timer->period && timer->period != RB_FOREVER;
    uint64_t count = repeats ? 1 + (time_of(timer) - timer->deadline) / timer->period : 1;
    timer->deadline = repeats ? timer->deadline + count * timer->period : 0;
    return count;
}

static struct rb_object *order_of(const struct timer *timer) {
    return rb_side_object(RB_SIDE_SIGNAL, NSIG + (uint64_t)(timer - timers));
}

static void *notify(void *event) {
    const struct sigevent *copy = event;
    copy->sigev_notify_function(copy->sigev_value);
    return NULL;
}

static void fire(struct rb_thread *self, struct timer *timer) {
    struct sigevent event = timer->event;
    uint64_t overruns = catch_up(timer) - 1;
    timer->overruns = (int)RB_MIN(overruns, INT_MAX);
    rb_acquire(self, order_of(timer));
    if (event.sigev_notify == SIGEV_THREAD) {
        rb_step(self, RB_OP_CREATE, RB_THREAD_TABLE_OBJECT, self->next.site);
        void *copy = memcpy(rb_arena_allocate(sizeof event), &event, sizeof event);
        rb_thread_create(self, notify, copy, 0)->life.detached = true;
        return;
    }
    siginfo_t info = {.si_signo = event.sigev_signo,
                      .si_code = timer < timers + INTERVAL_TIMERS ? SI_KERNEL : SI_TIMER};
    info.si_timerid = (int)(timer - timers);
    info.si_value = event.sigev_value;
    bool is_directed = event.sigev_notify == SIGEV_THREAD_ID;
    rb_post_signal(self, is_directed ? rb_thread_with_id(event._sigev_un._tid) : NULL, &info);
    timer->is_pending = rb_pending_signals(NULL) & rb_signal_bit(info.si_signo);
}

void rb_send_timers_signals(struct rb_thread *self) {
    for (struct timer *timer = timers; timer < timers + timer_count; timer++)
        if (next_signal_of(timer) <= time_of(timer))
            fire(self, timer);
}

void rb_timer_signal_left_queue(siginfo_t *info) {
    for (struct timer *timer = timers; timer < timers + timer_count; timer++) {
        bool is_its_own = info->si_code == SI_TIMER && info->si_timerid == timer - timers;
        if (!timer->is_pending || timer->event.sigev_signo != info->si_signo ||
            (!is_its_own && rb_pending_signals(NULL) & rb_signal_bit(info->si_signo)))
            continue;
        timer->is_pending = false;
        uint64_t overruns = (uint64_t)timer->overruns + (timer->period ? catch_up(timer) : 0);
        timer->overruns = (int)RB_MIN(overruns, INT_MAX);
        if (is_its_own)
            info->si_overrun = timer->overruns;
        rb_recheck_timers();
    }
}

void rb_delete_timers(void) {
    memset(timers, 0, timer_count * sizeof *timers);
    timer_count = 0;
}

void rb_resume_timers(struct rb_thread *self) {
    for (size_t i = 0; i < timer_count; i++)
        if (timers[i].deadline)
            rb_start_kernel_thread(self, self->next.entry);
}

static struct itimerspec setting_of(const struct timer *timer) {
    struct timer later = *timer;
    catch_up(&later);
    return (struct itimerspec){rb_duration(later.period),
                               rb_duration(later.deadline ? later.deadline - time_of(timer) : 0)};
}

/* Returns how it was set before. */
static struct itimerspec set(struct timer *timer, bool is_absolute,
                             const struct itimerspec *setting, uintptr_t caller) {
    struct rb_thread *self = rb_self;
    uint64_t value = rb_nanoseconds(&setting->it_value);
    if (self) {
        if (value)
            rb_start_kernel_thread(self, rb_site_at(caller));
        rb_step(self, RB_OP_OTHER, RB_CLOCK_OBJECT, rb_site_at(caller));
        rb_spin_changed(self);
        rb_release(self, order_of(timer));
    }
    struct itimerspec old = setting_of(timer);
    uint64_t deadline = is_absolute           ? rb_deadline_at(timer->clock, &setting->it_value)
                        : value == RB_FOREVER ? value
                                              : time_of(timer) + value;
    timer->deadline = value ? RB_MAX(deadline, 1) : 0;
    timer->period = rb_nanoseconds(&setting->it_interval);
    rb_recheck_timers();
    return old;
}

/* ---- POSIX timers ---- */

static bool is_valid_event(const struct sigevent *event) {
    int how = event->sigev_notify;
    bool signals =
        how == SIGEV_SIGNAL || (how == SIGEV_THREAD_ID && rb_thread_with_id(event->_sigev_un._tid));
    return how == SIGEV_NONE || how == SIGEV_THREAD ||
           (signals && event->sigev_signo > 0 && event->sigev_signo < NSIG);
}

RB_INTERCEPTOR int timer_create(clockid_t clock, struct sigevent *event, timer_t *handle) {
    if (!rb_is_controlled())
        return RB_REAL(timer_create)(clock, event, handle);
    if (clock_getres(clock, NULL) != 0 || (event && !is_valid_event(event)))
        return rb_failure(EINVAL);
    size_t index = INTERVAL_TIMERS;
    while (index < RB_COUNT(timers) && timers[index].exists)
        index++;
    if (index == RB_COUNT(timers))
        rb_refuse("the program has more than the limit of %zu timers",
                  RB_COUNT(timers) - INTERVAL_TIMERS);
    struct sigevent usual = {.sigev_signo = SIGALRM, .sigev_value.sival_int = (int)index};
    timers[index] = (struct timer){.exists = true, .clock = clock, .event = event ? *event : usual};
    timer_count = RB_MAX(timer_count, index + 1);
    *handle = (timer_t)index;
    return 0;
}

/* Sets errno if there is none. */
static struct timer *timer_of(timer_t handle) {
    size_t index = (size_t)handle;
    return rb_failure(index < timer_count && timers[index].exists ? 0 : EINVAL) ? NULL
                                                                                : &timers[index];
}

RB_INTERCEPTOR int timer_settime(timer_t handle, int flags, const struct itimerspec *setting,
                                 struct itimerspec *old) {
    if (!rb_is_controlled())
        return RB_REAL(timer_settime)(handle, flags, setting, old);
    struct timer *timer = timer_of(handle);
    if (!timer || !rb_is_valid_timeout(&setting->it_value) ||
        !rb_is_valid_timeout(&setting->it_interval))
        return rb_failure(EINVAL);
    struct itimerspec before = set(timer, flags & TIMER_ABSTIME, setting, RB_CALLER_ADDRESS);
    if (old)
        *old = before;
    return 0;
}

RB_INTERCEPTOR int timer_gettime(timer_t handle, struct itimerspec *setting) {
    if (!rb_is_controlled())
        return RB_REAL(timer_gettime)(handle, setting);
    if (rb_self)
        rb_step(rb_self, RB_OP_CLOCK, RB_CLOCK_OBJECT, RB_CALLER);
    return timer_of(handle) ? (*setting = setting_of(timer_of(handle)), 0) : -1;
}

RB_INTERCEPTOR int timer_getoverrun(timer_t handle) {
    if (!rb_is_controlled())
        return RB_REAL(timer_getoverrun)(handle);
    return timer_of(handle) ? timer_of(handle)->overruns : -1;
}

RB_INTERCEPTOR int timer_delete(timer_t handle) {
    if (!rb_is_controlled())
        return RB_REAL(timer_delete)(handle);
    struct timer *timer = timer_of(handle);
    if (!timer)
        return -1;
    set(timer, false, &(struct itimerspec){0}, RB_CALLER_ADDRESS);
    *timer = (struct timer){0};
    return 0;
}

/* ---- Interval timers, and the alarm ---- */

static struct timeval as_timeval(struct timespec time) {
    uint64_t microseconds = (rb_nanoseconds(&time) + 999) / 1000;
    return (struct timeval){(time_t)(microseconds / 1000000), (long)(microseconds % 1000000)};
}

static struct itimerval as_itimerval(struct itimerspec setting) {
    return (struct itimerval){as_timeval(setting.it_interval), as_timeval(setting.it_value)};
}

static struct timespec as_timespec(struct timeval time) {
    return (struct timespec){time.tv_sec, time.tv_usec * 1000};
}

static int set_alarm(int which, const struct itimerval *wanted, struct itimerval *old,
                     uintptr_t caller) {
    struct itimerspec setting = {as_timespec(wanted->it_interval), as_timespec(wanted->it_value)};
    if ((unsigned)which > ITIMER_PROF || !rb_is_valid_timeout(&setting.it_value) ||
        !rb_is_valid_timeout(&setting.it_interval))
        return rb_failure(EINVAL);
    static const int signals[INTERVAL_TIMERS] = {SIGALRM, SIGVTALRM, SIGPROF};
    timers[which].event.sigev_signo = signals[which];
    timers[which].clock = which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
    timer_count = RB_MAX(timer_count, INTERVAL_TIMERS);
    *old = as_itimerval(set(&timers[which], false, &setting, caller));
    return 0;
}

RB_INTERCEPTOR unsigned alarm(unsigned seconds) {
    if (!rb_is_controlled())
        return RB_REAL(alarm)(seconds);
    struct itimerval old = {0};
    set_alarm(ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = seconds}, &old,
              RB_CALLER_ADDRESS);
    return (unsigned)old.it_value.tv_sec + (old.it_value.tv_usec > 0);
}

RB_INTERCEPTOR useconds_t ualarm(useconds_t value, useconds_t period) {
    if (!rb_is_controlled())
        return RB_REAL(ualarm)(value, period);
    struct itimerval old;
    if (set_alarm(ITIMER_REAL, &(struct itimerval){{0, period}, {0, value}}, &old,
                  RB_CALLER_ADDRESS))
        return (useconds_t)-1;
    return (useconds_t)(old.it_value.tv_sec * 1000000 + old.it_value.tv_usec);
}

RB_INTERCEPTOR int setitimer(__itimer_which_t which, const struct itimerval *wanted,
                             struct itimerval *old) {
    if (!rb_is_controlled())
        return RB_REAL(setitimer)(which, wanted, old);
    return set_alarm((int)which, wanted ?: &(struct itimerval){0}, old ?: &(struct itimerval){0},
                     RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR int getitimer(__itimer_which_t which, struct itimerval *setting) {
    if (!rb_is_controlled())
        return RB_REAL(getitimer)(which, setting);
    if ((unsigned)which > ITIMER_PROF)
        return rb_failure(EINVAL);
    rb_access_for(RB_CALLER_ADDRESS, setting, sizeof *setting, RB_WRITES);
    *setting = as_itimerval(setting_of(&timers[which]));
    return 0;
}
