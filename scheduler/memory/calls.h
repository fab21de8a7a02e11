/* Follows the calls of instrumented code, to tell a site reached one way from the same site reached
 * another. */
#ifndef RB_MEMORY_CALLS_H
#define RB_MEMORY_CALLS_H

#include "scheduler/base/mode.h"
#include "scheduler/core/now.h"

/* hidden_order.c: instrumented code has been called from `caller`, in a prebuilt library. */
void rb_order_callback(struct rb_thread *self, rb_site caller);
/* The callback that rb_calls.callback_depth marks has returned. */
void rb_order_callback_end(void);

/* An instrumented function begins, or ends. */
RB_INLINE void rb_enter_call(uintptr_t caller) {
    if (rb_unlikely(caller >= RB_FIRST_LIBRARY_SITE)) {
        rb_site site = rb_self ? rb_library_site(caller) : 0;
        if (rb_is_prebuilt(site))
            rb_order_callback(rb_self, site);
        caller = rb_portable_site(site);
    }
    rb_calls.outer[rb_calls.depth++ % RB_COUNT(rb_calls.outer)] = rb_calls.context;
    rb_calls.context = rb_calls.context * 0x9e3779b1U + (uint32_t)caller;
}

RB_INLINE void rb_leave_call(void) {
    rb_calls.context = rb_calls.outer[--rb_calls.depth % RB_COUNT(rb_calls.outer)];
    if (rb_unlikely(rb_calls.depth < rb_calls.callback_depth))
        rb_order_callback_end();
}

#endif
