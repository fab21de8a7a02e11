/* The order that a prebuilt thread pool makes with atomics of its own, which no hook sees.
 *
 * A library that waits on futexes of its own becomes a *pool* when it starts a thread. It is then
 * taken to order what its caller did before a call with the callbacks that begin later, and
 * finished callbacks with what follows a later call. A call shows only by the events that it makes.
 * Callbacks are not ordered with each other, so their races are still found.
 *
 * That order depends on which comes first, so a search must try both: a call's events write the
 * pool's object, and the two ends of a callback read it. */
#include "scheduler/base/channel.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/detect/detector.h"
#include "scheduler/memory/calls.h"
#include "scheduler/step/step.h"

static const struct rb_module *pool_at(rb_site site) {
    const struct rb_module *module = rb_is_prebuilt(site) ? rb_module_of(site) : NULL;
    return module && module->pool.size ? module : NULL;
}

/* The pool that the thread's event is a call of, or NULL. */
static const struct rb_module *pool_called(const struct rb_thread *self) {
    const struct rb_module *pool = pool_at(self->next.site);
    bool is_call = self->next.op != RB_OP_YIELD && self->next.op != RB_OP_FENCE;
    return pool && is_call && pool != pool_at(self->next.entry) ? pool : NULL;
}

void rb_announce_library_event(struct rb_thread *self) {
    const struct rb_module *pool = pool_called(self);
    if (pool) {
        self->next.ranges = &pool->pool;
        self->next.range_count = 1;
    }
}

static void settle_if_hidden(rb_site site) {
    const struct rb_module *module = rb_now.keeps_stores ? rb_module_of(site) : NULL;
    if (module && rb_may_hide_order(module))
        rb_settle_stores();
}

void rb_order_library_event(struct rb_thread *self) {
    settle_if_hidden(self->next.site);
    struct rb_module *creator =
        self->next.op == RB_OP_CREATE ? rb_module_of(self->next.site) : NULL;
    if (creator && creator->may_be_pool)
        creator->pool = (struct rb_range){&creator->pool, 1, true};
    const struct rb_module *pool = pool_called(self);
    if (pool) {
        rb_acquire(self, rb_side_object(RB_SIDE_POOL_DONE, pool->first_site));
        rb_release(self, rb_side_object(RB_SIDE_POOL_SUBMITTED, pool->first_site));
    }
}

void rb_order_callback(struct rb_thread *self, rb_site caller) {
    settle_if_hidden(caller);
    const struct rb_module *pool = pool_at(caller);
    if (!pool || rb_calls.callback_depth)
        return;
    rb_assume("hidden-order", pool->name,
              "is taken to order its callbacks with its callers, by atomics that are not seen; "
              "build it with 'racebench cc' to check that");
    rb_step(self, RB_OP_YIELD, (uintptr_t)pool->pool.start, caller);
    rb_calls.callback_depth = rb_calls.depth + 1;
    rb_calls.callback_caller = caller;
    rb_acquire(self, rb_side_object(RB_SIDE_POOL_SUBMITTED, pool->first_site));
}

void rb_order_callback_end(void) {
    const struct rb_module *pool = pool_at(rb_calls.callback_caller);
    rb_calls.callback_depth = 0;
    if (rb_self && pool) {
        rb_step(rb_self, RB_OP_FENCE, (uintptr_t)pool->pool.start, rb_calls.callback_caller);
        rb_release(rb_self, rb_side_object(RB_SIDE_POOL_DONE, pool->first_site));
    }
}
