/* The experiment behind a cause: the same schedule, with two of its steps in the other order. */
#ifndef RB_REPLAY_SWAP_H
#define RB_REPLAY_SWAP_H

#include "replay/conflict.h"

/* Decisions that hold the thread of `pair.first` back until `pair.then` has run, and then go on as
 * the history does. Meanwhile only the thread of `then` runs, or with `everyone` all the others. */
struct rb_decisions *rb_swap(const struct rb_history *history, struct rb_conflict pair,
                             bool everyone);

/* Whether `then` did run in `other`, and before `first` if that ran at all. */
bool rb_is_swapped(const struct rb_history *history, struct rb_conflict pair,
                   const struct rb_history *other);

#endif
