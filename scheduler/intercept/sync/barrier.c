/* Barriers. A thread that has been let through touches the barrier no more, so any of them may
 * destroy it at once. */
#include "scheduler/arch/sync_layout.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/step/sleepers.h"

static const struct rb_wait barrier_wait = {"at a barrier", rb_was_woken, .awaited = NULL};

/* Rounds take turns at two objects, or a thread that leaves late would be ordered after what a
 * quick one has done on its way to the next round. */
static struct rb_object *order_of_round(const struct rb_barrier *barrier) {
    return rb_side_object(barrier->round % 2 ? RB_SIDE_ODD_ROUND : RB_SIDE_EVEN_ROUND,
                          (uintptr_t)barrier);
}

RB_INTERCEPTOR int pthread_barrier_wait(pthread_barrier_t *handle) {
    struct rb_thread *self = rb_self;
    if (!self) {
        rb_refuse_hidden_wait("pthread_barrier_wait", RB_CALLER_ADDRESS);
        return RB_REAL(pthread_barrier_wait)(handle);
    }
    struct rb_barrier *barrier = (struct rb_barrier *)handle;
    rb_site site = RB_CALLER;
    struct rb_object *object = rb_step(self, RB_OP_WAIT, (uintptr_t)barrier, site);
    rb_detect_use(self, sizeof *handle, "waits at a barrier of");
    if (barrier->count == 0)
        rb_fail(RB_MISUSE, site, "uses it",
                "a barrier is used before it is initialised, or after it was destroyed");
    struct rb_object *order = order_of_round(barrier);
    rb_release(self, order);
    rb_spin_changed(self);

    bool is_last = ++barrier->arrived == barrier->count;
    if (is_last) {
        barrier->arrived = 0;
        barrier->round++;
        rb_wake(self, object, RB_ALL, RB_ALL);
    } else {
        rb_join_sleepers(self, object, RB_ALL);
        rb_sleep(self, &barrier_wait, RB_FOREVER, site);
    }
    rb_acquire(self, order);
    return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

RB_INTERCEPTOR int pthread_barrier_init(pthread_barrier_t *barrier,
                                        const pthread_barrierattr_t *attributes, unsigned count) {
    if (rb_self)
        rb_sync_init(rb_self, barrier, sizeof *barrier, RB_CALLER);
    return RB_REAL(pthread_barrier_init)(barrier, attributes, count);
}

RB_INTERCEPTOR int pthread_barrier_destroy(pthread_barrier_t *barrier) {
    if (!rb_self)
        return RB_REAL(pthread_barrier_destroy)(barrier);
    rb_sync_destroy(rb_self, barrier, sizeof *barrier, RB_CALLER);
    ((struct rb_barrier *)barrier)->count = 0;
    return 0;
}
