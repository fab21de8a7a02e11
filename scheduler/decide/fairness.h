/* No strategy may keep a thread waiting for ever, or threads in each other's way. */
#ifndef RB_DECIDE_FAIRNESS_H
#define RB_DECIDE_FAIRNESS_H

#include "scheduler/core/thread.h"

/* The event from which rb_fair_turn has to be asked. */
extern uint32_t rb_fairness_due;

/* A `varied` schedule takes its patience from the seed and from what its block has learned. */
void rb_fairness_begin(const struct rb_schedule *schedule, bool varied, bool systematic);
/* So many events have gone by in a spin that was known as one. */
void rb_fairness_excuse(uint32_t events);

/* The thread has moved the clock by polling it. Once that has kept others waiting for long, it
 * gives them turns, so that it reaches no generous deadline. */
void rb_fairness_charge(struct rb_thread *self, uint64_t time);
void rb_fairness_learn(bool failed);

/* Gives the next few hundred turns to threads at random. */
void rb_fairness_jitter(void);

/* The thread that must run next, which may be asleep, or NULL. Stores the number of `self` in
 * `yielder` if that has kept it waiting. */
struct rb_thread *rb_fair_turn(struct rb_thread *self, uint32_t *yielder);

#endif
