/* The order that a prebuilt thread pool makes with atomics of its own, which no hook sees.
 *
 * Such a library is taken to order what its caller did before a call with the callbacks that begin
 * later, and finished callbacks with what follows a later call. A call shows only by the events
 * that it makes. Callbacks are not ordered with each other, so their races are still found. */
#include "scheduler/base/upcalls.h"
#include "scheduler/detect/detector.h"
#include "scheduler/memory/calls.h"
#include "scheduler/step/step.h"

/* The first site of the pool that holds `site`, or 0. */
static rb_site pool_at(rb_site site) {
    const struct rb_module *module = rb_is_prebuilt(site) ? rb_module_of(site) : NULL;
    return module && module->is_hidden_pool ? module->first_site : 0;
}

void rb_order_library_event(struct rb_thread *self) {
    rb_site pool = pool_at(self->next.site);
    if (!pool || self->next.op == RB_OP_YIELD || pool == pool_at(self->next.entry))
        return;
    rb_acquire(self, rb_side_object(RB_SIDE_POOL_DONE, pool));
    rb_release(self, rb_side_object(RB_SIDE_POOL_SUBMITTED, pool));
}

void rb_order_callback(struct rb_thread *self, rb_site caller) {
    rb_site pool = pool_at(caller);
    if (!pool || rb_calls.callback_depth)
        return;
    /* Without a point here, the first thread to run would take every task. */
    rb_step(self, RB_OP_YIELD, 0, caller);
    rb_calls.callback_depth = rb_calls.depth + 1;
    rb_calls.callback_pool = pool;
    rb_acquire(self, rb_side_object(RB_SIDE_POOL_SUBMITTED, pool));
}

void rb_order_callback_end(void) {
    rb_calls.callback_depth = 0;
    if (rb_self)
        rb_release(rb_self, rb_side_object(RB_SIDE_POOL_DONE, rb_calls.callback_pool));
}
