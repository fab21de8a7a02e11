/* Happens-before: what synchronisation tells the race detector. */
#ifndef RB_DETECT_ORDER_H
#define RB_DETECT_ORDER_H

#include "scheduler/core/thread.h"

/* What the thread has done so far happens before what follows any later acquire of `object`. */
void rb_release(struct rb_thread *self, struct rb_object *object);
void rb_acquire(struct rb_thread *self, struct rb_object *object);

/* The object is made anew, and orders nothing of its past. */
void rb_order_reset(struct rb_object *object);

void rb_order_start(struct rb_thread *creator, struct rb_thread *thread);
/* After the thread's RB_OP_END. A join acquires that event's object. */
void rb_order_end(struct rb_thread *self);

/* Atomics and fences, by the rules of C11. Orders are the __ATOMIC_ constants. A read-modify-write
 * is a load and then an update. */
void rb_order_load(struct rb_thread *self, struct rb_object *object, int order);
void rb_order_store(struct rb_thread *self, struct rb_object *object, int order);
void rb_order_update(struct rb_thread *self, struct rb_object *object, int order);
void rb_order_fence(struct rb_thread *self, int order);

#endif
