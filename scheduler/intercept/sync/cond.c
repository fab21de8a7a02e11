/* Condition variables. A wait is four events: join the sleepers, unlock, wake, lock. A signal
 * orders nothing, since any wait may end without one. */
#include "scheduler/arch/sync_layout.h"
#include "scheduler/decide/choice.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"
#include "scheduler/step/sleepers.h"

static const struct rb_wait signal_wait = {"for a condition variable", rb_was_woken,
                                           .endings = RB_BY_CANCELLATION};

static void use(struct rb_thread *self, const pthread_cond_t *cond, const char *verb) {
    rb_detect_use(self, sizeof(pthread_cond_t), verb);
    if (rb_unlikely(rb_cond_is(cond, RB_COND_DESTROYED)))
        rb_fail(RB_MISUSE, self->next.site, "uses it",
                "a condition variable is used after it was destroyed");
}

int rb_cond_wait(struct rb_thread *self, pthread_cond_t *cond, pthread_mutex_t *mutex,
                 uint64_t deadline, rb_site site) {
    rb_test_cancel(self);
    rb_step(self, RB_OP_WAIT, (uintptr_t)cond, site);
    use(self, cond, "waits on a condition variable of");
    rb_join_sleepers(self, self->object, RB_ALL);
    int error = rb_mutex_unlock(self, mutex, site);
    if (!rb_was_woken(self) && (error || rb_surprise(self, RB_CHOICE_SPURIOUS_WAKE)))
        rb_leave_sleepers(self);
    if (error)
        return error;
    bool woken = rb_sleep(self, &signal_wait, deadline, site);
    /* A thread that is cancelled passes its signal on, and dies with the mutex in hand. */
    bool is_cancelled = rb_is_cancelled(self);
    if (is_cancelled && woken)
        rb_wake(self, rb_object_at((uintptr_t)cond), 1, RB_ALL);
    error = rb_mutex_lock(self, mutex, RB_FOREVER, site);
    if (is_cancelled)
        rb_test_cancel(self);
    return error ? error : woken ? 0 : ETIMEDOUT;
}

int rb_cond_wake(struct rb_thread *self, pthread_cond_t *cond, uint32_t most, rb_site site) {
    struct rb_object *object = rb_step(self, RB_OP_SIGNAL, (uintptr_t)cond, site);
    use(self, cond, "signals a condition variable of");
    rb_wake(self, object, most, RB_ALL);
    return 0;
}

int rb_cond_destroy(struct rb_thread *self, pthread_cond_t *cond, rb_site site) {
    rb_sync_destroy(self, cond, sizeof(pthread_cond_t), site);
    rb_mark_cond(cond, RB_COND_DESTROYED);
    return 0;
}

RB_INTERCEPTOR int pthread_cond_init(pthread_cond_t *cond, const pthread_condattr_t *attributes) {
    if (rb_self)
        rb_sync_init(rb_self, cond, sizeof(pthread_cond_t), RB_CALLER);
    return RB_REAL(pthread_cond_init)(cond, attributes);
}

RB_INTERCEPTOR int pthread_cond_destroy(pthread_cond_t *cond) {
    return rb_self ? rb_cond_destroy(rb_self, cond, RB_CALLER)
                   : RB_REAL(pthread_cond_destroy)(cond);
}

RB_INTERCEPTOR int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex) {
    if (rb_self)
        return rb_cond_wait(rb_self, cond, mutex, RB_FOREVER, RB_CALLER);
    rb_refuse_hidden_wait("pthread_cond_wait", RB_CALLER_ADDRESS);
    return RB_REAL(pthread_cond_wait)(cond, mutex);
}

static int wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
                      const struct timespec *until, rb_site site) {
    if (!rb_is_valid_deadline(clock, until))
        return EINVAL;
    return rb_cond_wait(rb_self, cond, mutex, rb_deadline_at(clock, until), site);
}

RB_INTERCEPTOR int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                          const struct timespec *until) {
    if (!rb_self)
        return RB_REAL(pthread_cond_timedwait)(cond, mutex, until);
    clockid_t clock = rb_cond_is(cond, RB_COND_MONOTONIC) ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    return wait_until(cond, mutex, clock, until, RB_CALLER);
}

RB_INTERCEPTOR int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                          clockid_t clock, const struct timespec *until) {
    if (!rb_self)
        return RB_REAL(pthread_cond_clockwait)(cond, mutex, clock, until);
    return wait_until(cond, mutex, clock, until, RB_CALLER);
}

RB_INTERCEPTOR int pthread_cond_signal(pthread_cond_t *cond) {
    return rb_self ? rb_cond_wake(rb_self, cond, 1, RB_CALLER) : RB_REAL(pthread_cond_signal)(cond);
}

RB_INTERCEPTOR int pthread_cond_broadcast(pthread_cond_t *cond) {
    return rb_self ? rb_cond_wake(rb_self, cond, RB_ALL, RB_CALLER)
                   : RB_REAL(pthread_cond_broadcast)(cond);
}
