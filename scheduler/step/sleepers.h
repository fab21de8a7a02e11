/* The threads that wait for a signal on a condition variable, a futex or a barrier. */
#ifndef RB_STEP_SLEEPERS_H
#define RB_STEP_SLEEPERS_H

#include "scheduler/core/thread.h"

/* From now on a signal on the object can wake the thread, though it may run other events, such as
 * an unlock, before rb_sleep. A signal must share a bit with `mask`. */
void rb_join_sleepers(struct rb_thread *self, struct rb_object *object, uint64_t mask);

/* The event RB_OP_WAKE. The wait's `ready` must be rb_was_woken. Returns as
 * rb_point_when does. */
bool rb_sleep(struct rb_thread *self, const struct rb_wait *wait, uint64_t deadline, rb_site site);
bool rb_was_woken(const struct rb_thread *thread);

/* Wakes up to `most` sleepers that match `mask`; which ones is a choice. Returns how many. */
uint32_t rb_wake(struct rb_thread *self, struct rb_object *object, uint32_t most, uint64_t mask);

/* Wakes the thread if another process has signalled what it sleeps on. */
void rb_hear_wakes_of_others(struct rb_thread *thread);

/* Takes the thread off its queue as if it had been woken. */
void rb_leave_sleepers(struct rb_thread *sleeper);

/* Makes up to `most` sleepers that match `mask` sleep on another object. Returns how many. */
uint32_t rb_requeue(struct rb_object *from, struct rb_object *to, uint32_t most, uint64_t mask);

#define RB_ALL UINT32_MAX

#endif
