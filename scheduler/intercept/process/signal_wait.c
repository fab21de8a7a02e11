/* The calls that wait for a signal. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/process/timer.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"

#include <unistd.h>

uint64_t rb_begin_masked_wait(struct rb_thread *self, const sigset_t *mask) {
    uint64_t usual = self->signals.blocked;
    if (mask) {
        self->signals.blocked = rb_signal_word(mask);
        self->signals.has_wait_mask = true;
        self->signals.is_due |= (rb_pending_signals(self) & ~self->signals.blocked) != 0;
    }
    return usual;
}

void rb_end_masked_wait(struct rb_thread *self, uint64_t usual, rb_site site) {
    if (self->signals.has_wait_mask) {
        self->signals.has_wait_mask = false;
        rb_set_signal_mask(usual, site);
    }
}

/* Where no thread stands for the kernel, one that waits for a signal sends those of timers. */
static uint64_t timers_deadline(void) {
    return rb_controls_world() ? RB_FOREVER : rb_next_timer();
}

static bool has_news(const struct rb_thread *thread) {
    return rb_pending_signals(thread) & thread->signals.awaited ||
           thread->wait.data != timers_deadline();
}

/* Waits for one of `wanted`, which stays pending, or for a handler to run. Returns 0, EINTR or
 * EAGAIN. */
static int await(struct rb_thread *self, uint64_t wanted, uint64_t deadline, rb_site site) {
    static const struct rb_wait signal_wait = {"for a signal", has_news,
                                               .endings = RB_BY_CANCELLATION | RB_BY_HANDLER};
    for (;;) {
        rb_test_cancel(self);
        self->signals.awaited = wanted;
        rb_recheck_timers();
        rb_announce(self, RB_OP_WAKE, RB_SIGNAL_OBJECT(0), site);
        self->wait.data = timers_deadline();
        rb_point_when(self, &signal_wait, RB_MIN(deadline, self->wait.data));
        if (timers_deadline() <= rb_time())
            rb_send_timers_signals(self);
        self->signals.awaited = 0;
        if (rb_pending_signals(self) & wanted)
            return 0;
        if (self->wait.interrupted || rb_take_signals(self, site))
            return EINTR;
        if (deadline <= rb_time())
            return EAGAIN;
    }
}

static int accept_signal(const sigset_t *set, siginfo_t *info, uint64_t deadline, rb_site site) {
    struct rb_thread *self = rb_self;
    int error = await(self, rb_signal_word(set), deadline, site);
    if (error)
        return rb_failure(error);
    siginfo_t taken = rb_dequeue_signal(self, rb_pending_signals(self) & rb_signal_word(set));
    if (info)
        *info = taken;
    return taken.si_signo;
}

RB_INTERCEPTOR int sigwait(const sigset_t *set, int *signal) {
    if (!rb_self)
        return RB_REAL(sigwait)(set, signal);
    int taken, error = errno;
    while ((taken = accept_signal(set, NULL, RB_FOREVER, RB_CALLER)) < 0)
        errno = error;
    *signal = taken;
    return 0;
}

RB_INTERCEPTOR int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    return rb_self ? accept_signal(set, info, RB_FOREVER, RB_CALLER)
                   : RB_REAL(sigwaitinfo)(set, info);
}

RB_INTERCEPTOR int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *most) {
    if (!rb_self)
        return RB_REAL(sigtimedwait)(set, info, most);
    return rb_is_valid_timeout(most) ? accept_signal(set, info, rb_after_timeout(most), RB_CALLER)
                                     : rb_failure(EINVAL);
}

RB_INTERCEPTOR int sigsuspend(const sigset_t *mask) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(sigsuspend)(mask);
    uint64_t usual = rb_begin_masked_wait(self, mask);
    await(self, 0, RB_FOREVER, RB_CALLER);
    rb_end_masked_wait(self, usual, RB_CALLER);
    return rb_failure(EINTR);
}

RB_INTERCEPTOR int pause(void) {
    return rb_self ? rb_failure(await(rb_self, 0, RB_FOREVER, RB_CALLER)) : RB_REAL(pause)();
}

RB_INTERCEPTOR int sigpending(sigset_t *set) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(sigpending)(set);
    rb_step(self, RB_OP_LOAD, RB_SIGNAL_OBJECT(0), RB_CALLER);
    *set = (sigset_t){{rb_pending_signals(self) & self->signals.blocked}};
    rb_access_for(RB_CALLER_ADDRESS, set, sizeof *set, RB_WRITES);
    return 0;
}
