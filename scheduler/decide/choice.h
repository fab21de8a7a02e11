/* The decisions other than who runs next. A plan makes them, or else the strategy or the seed. */
#ifndef RB_DECIDE_CHOICE_H
#define RB_DECIDE_CHOICE_H

#include "scheduler/core/thread.h"

/* In one schedule. */
enum { RB_MAX_SURPRISES = 2, RB_MAX_FAULTS = 2 };

void rb_choices_begin(const struct rb_strategy *strategy, void *state);
/* Those of the prologue do not count in a schedule. */
void rb_choices_forget(void);

/* A recorded choice below `bound`. */
uint32_t rb_choose(struct rb_thread *self, enum rb_choice_kind kind, uint32_t bound);

/* The same for one whose caller keeps the ordinals. That of a stale load comes with the value that
 * it is to have if neither a plan nor the strategy gives one. */
uint32_t rb_make_choice(struct rb_choice choice, uint32_t bound);

/* The same for one that holds for the whole schedule. */
uint32_t rb_choose_once(enum rb_choice_kind kind, uint32_t bound);

/* Whether a call of the program's own fails now, as --faults may allow. */
bool rb_call_fails(struct rb_thread *self, enum rb_fault fault);

/* Whether something that may happen for no reason does so now. */
bool rb_surprise(struct rb_thread *self, enum rb_choice_kind kind);

/* The one choice from which random bytes and the process's id grow; 0 before the snapshot. */
uint32_t rb_schedule_entropy(bool only_for_ids);

#endif
