/* Who runs next, and every other choice. A trace has the first word, then fairness, and the
 * strategy decides the rest. */
#ifndef RB_CORE_PICK_H
#define RB_CORE_PICK_H

#include "scheduler/core/thread.h"

struct rb_turn {
    struct rb_thread *thread;
    bool stalls; /* the clock has jumped to its deadline */
};

/* A schedule allows this many spurious wake-ups and compare-and-swap failures. */
enum { RB_MAX_SURPRISES = 2 };

/* Preempts nobody and surprises nobody: what runs before the snapshot and after a trace. */
extern const struct rb_strategy rb_calm_strategy;

/* Starts asking `strategy`, whose `begin` has returned `state`. */
void rb_pick_begin(const struct rb_strategy *strategy, void *state,
                   const struct rb_schedule *schedule);

/* `self` has announced its next event, or blocked, or finished. The result can run. If no thread
 * can, the schedule ends with a finding. */
struct rb_turn rb_pick(struct rb_thread *self);

/* If set, it is called whenever every thread is blocked, and may find that some are not. */
extern void (*rb_before_a_lull)(void);

/* Adds what fairness has learned to the block's lore. */
void rb_pick_learn(bool failed);

/* A recorded choice below `bound`. */
uint32_t rb_choose(struct rb_thread *self, enum rb_choice_kind kind, uint32_t bound);

/* Whether something that may happen for no reason does so now. */
bool rb_surprise(struct rb_thread *self, enum rb_choice_kind kind);

#endif
