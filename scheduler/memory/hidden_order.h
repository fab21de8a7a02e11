/* The order that a prebuilt thread pool makes with atomics of its own, which no hook sees.
 *
 * Such a library is taken to order what its caller did before a call with the callbacks that begin
 * later, and finished callbacks with what follows a later call. A call shows only by the events
 * that it makes. Callbacks are not ordered with each other, so their races are still found. */
#ifndef RB_MEMORY_HIDDEN_ORDER_H
#define RB_MEMORY_HIDDEN_ORDER_H

#include "scheduler/core/thread.h"

/* Instrumented code has been called from `caller`, in a prebuilt library. */
void rb_order_callback(struct rb_thread *self, rb_site caller);

/* The callback that rb_calls.callback_depth marks has returned. */
void rb_order_callback_end(void);

#endif
