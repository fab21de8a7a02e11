#include "scheduler/detect/hidden_order.h"

#include "scheduler/core/step.h"
#include "scheduler/detect/order.h"

enum direction { SUBMITTED, DONE };

static struct rb_object *clock_of(rb_site pool, enum direction direction) {
    return rb_object_at(UINT64_C(5) << 60 | (uint64_t)pool << 1 | direction);
}

void rb_order_library_event(struct rb_thread *self) {
    rb_site pool = rb_hidden_pool_at(self->next.site);
    if (!pool || self->next.op == RB_OP_YIELD || pool == rb_hidden_pool_at(self->next.entry))
        return;
    rb_acquire(self, clock_of(pool, DONE));
    rb_release(self, clock_of(pool, SUBMITTED));
}

void rb_order_callback(struct rb_thread *self, rb_site caller) {
    rb_site pool = rb_hidden_pool_at(caller);
    if (!pool || rb_calls.callback_depth)
        return;
    /* Without a point here, the first thread to run would take every task. */
    rb_step(self, RB_OP_YIELD, 0, caller);
    rb_calls.callback_depth = rb_calls.depth + 1;
    rb_calls.callback_pool = pool;
    rb_acquire(self, clock_of(pool, SUBMITTED));
}

void rb_order_callback_end(void) {
    rb_calls.callback_depth = 0;
    if (rb_self)
        rb_release(rb_self, clock_of(rb_calls.callback_pool, DONE));
}
