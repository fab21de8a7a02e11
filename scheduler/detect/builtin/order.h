/* Happens-before, as vector clocks. detector.h has the part for locks and threads. */
#ifndef RB_DETECT_BUILTIN_ORDER_H
#define RB_DETECT_BUILTIN_ORDER_H

#include "scheduler/core/thread.h"

/* Atomics and fences, by the rules of C11. Orders are the __ATOMIC_ constants. A read-modify-write
 * is a load and then an update. */
void rb_order_load(struct rb_thread *self, struct rb_object *object, int order);
void rb_order_store(struct rb_thread *self, struct rb_object *object, int order);
void rb_order_update(struct rb_thread *self, struct rb_object *object, int order);
void rb_order_fence(struct rb_thread *self, int order);

#endif
