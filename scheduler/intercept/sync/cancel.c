/* Cancellation is a request, on which its thread acts by pthread_exit: at a cancellation point, or
 * if it has asked for that, at any point, as it would take a signal. */
#include "scheduler/intercept/sync/sync.h"

enum { CANCELLATION_SIGNAL = 32 };

static struct rb_object *order_of(const struct rb_thread *thread) {
    return rb_side_object(RB_SIDE_CANCELLATION, rb_number(thread));
}

void rb_test_cancel(struct rb_thread *self) {
    if (rb_likely(!rb_is_cancelled(self)))
        return;
    rb_acquire(self, order_of(self));
    pthread_exit(PTHREAD_CANCELED);
}

static void test_if_asynchronous(struct rb_thread *self) {
    if (self->cancellation.asynchronous)
        rb_test_cancel(self);
}

RB_INTERCEPTOR int pthread_cancel(pthread_t handle) {
    struct rb_thread *self = rb_self;
    if (!self && rb_is_controlled())
        rb_refuse("%s calls pthread_cancel where no thread is controlled; call it from main",
                  rb_module_name(RB_CALLER));
    if (!self)
        return RB_REAL(pthread_cancel)(handle);
    rb_announce(self, RB_OP_SIGNAL, RB_SIGNAL_OBJECT(CANCELLATION_SIGNAL), RB_CALLER);
    rb_conflict_with_all(self);
    rb_point(self);
    struct rb_thread *thread = rb_thread_of(handle);
    if (!thread)
        return ESRCH;
    rb_spin_changed(self);
    rb_release(self, order_of(thread));
    thread->cancellation.requested = true;
    if (thread == self)
        test_if_asynchronous(self);
    else if (rb_is_cancelled(thread) && thread->cancellation.asynchronous)
        rb_make_due(thread);
    else
        rb_recheck_thread(thread);
    return 0;
}

/* A loop may do nothing else, so this is a point. */
RB_INTERCEPTOR void pthread_testcancel(void) {
    struct rb_thread *self = rb_self;
    if (!self) {
        RB_REAL(pthread_testcancel)();
        return;
    }
    rb_step(self, RB_OP_LOAD, RB_SIGNAL_OBJECT(CANCELLATION_SIGNAL), RB_CALLER);
    rb_test_cancel(self);
}

/* Each of the two settings has the values 0 and 1. */
static int change(bool *setting, int value, int *old) {
    if (value != 0 && value != 1)
        return EINVAL;
    if (old)
        *old = *setting;
    *setting = value;
    test_if_asynchronous(rb_self);
    return 0;
}

RB_INTERCEPTOR int pthread_setcancelstate(int state, int *old) {
    return rb_self ? change(&rb_self->cancellation.disabled, state, old)
                   : RB_REAL(pthread_setcancelstate)(state, old);
}

RB_INTERCEPTOR int pthread_setcanceltype(int type, int *old) {
    return rb_self ? change(&rb_self->cancellation.asynchronous, type, old)
                   : RB_REAL(pthread_setcanceltype)(type, old);
}
