/* How long spinners go on when nothing else can run, and no proof (proof.h) ends the schedule. Each
 * may be counting its tries, so its loop is taken to be endless only past a budget of repeats. */
#ifndef RB_DECIDE_SPIN_BUDGET_H
#define RB_DECIDE_SPIN_BUDGET_H

#include "scheduler/core/thread.h"

/* Returns a spinner that may yet end by itself, and lets it spin a while; or NULL. With `briefly`
 * the others are not waited for beyond a short spin. */
struct rb_thread *rb_next_spinner(bool briefly);

/* Whether a thread has spun past the budget, or for a while in a loop where one has. */
bool rb_spun_out(struct rb_thread *thread);

/* The same, but only if a thread is past the budget in that loop now, or the loop has been part of
 * a livelock. */
bool rb_spins_for_ever(struct rb_thread *thread);

/* For a schedule that has reached a bound: whether nothing but spins has run for long. */
bool rb_only_spins(void);

/* For when every spinner has spun out. Returns one that may be computing, and so may yet end, and
 * lets it go on for a while; or NULL. */
struct rb_thread *rb_next_computation(void);
bool rb_has_computation(void);

/* Ends the schedule with a livelock. */
__attribute__((noreturn)) void rb_report_endless_loops(void);

#endif
