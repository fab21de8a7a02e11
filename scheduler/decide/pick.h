/* Who runs next. At each point, the first of these that has an answer gives it:
 *
 * 1. A plan that is being followed (follow.h).
 * 2. Another process, if this one has nothing to do or has had a long turn (handover.h).
 * 3. If every thread is blocked or spinning, the schedule is *idle*: a spinner gets another while,
 *    or the clock jumps to the first deadline, or there is a deadlock or a livelock (spin.h).
 * 4. Fairness, if a thread has waited too long (fairness.h).
 * 5. The strategy. It is offered the runnable threads but for spinners, and in half the schedules
 *    the timed waits that --max-stall allows to end early.
 *
 * The strategy is also shown the turns that it has no say in, with only that thread on offer. */
#ifndef RB_DECIDE_PICK_H
#define RB_DECIDE_PICK_H

#include "scheduler/core/thread.h"

struct rb_turn {
    struct rb_thread *thread;
    bool stalls;       /* the clock has jumped to its deadline */
    bool was_away;     /* another process has had the turn since the last event of this one */
    bool is_elsewhere; /* there is no thread, and the turn is this member's: */
    uint32_t member;
};

/* Preempts nobody and surprises nobody: what runs before the snapshot and after a trace. */
extern const struct rb_strategy rb_calm_strategy;

/* Starts asking `strategy`, whose `begin` has returned `state`. */
void rb_pick_begin(const struct rb_strategy *strategy, void *state,
                   const struct rb_schedule *schedule);

/* `self` has announced its next event, or blocked, or finished. The result can run. If no thread
 * can, the schedule ends with a finding. */
struct rb_turn rb_pick(struct rb_thread *self);

/* If intercept/io sets it, it is called whenever every thread is blocked, and may find that some
 * are not. */
extern void (*rb_before_idling)(void);

/* An object whose waiters are looked at again at every point, because what they wait for changes
 * with no event. NULL until a thread has asked for its address. */
extern struct rb_object *rb_polled_object;
uintptr_t rb_polled_address(void);

#endif
