/* The experiment behind a cause: the same schedule, with two of its actions in the other order. */
#ifndef RB_REPLAY_STUDY_SWAP_H
#define RB_REPLAY_STUDY_SWAP_H

#include "replay/study/conflict.h"

enum rb_swap_way {
    RB_SWAP_ALONE,    /* while one thread is held back, only the other runs */
    RB_SWAP_EVERYONE, /* all the others run, in case it needs them */
    RB_SWAP_LATE, /* it is held for all of a preemption that follows, as a loop has more rounds */
    RB_SWAP_EARLY /* it is held from the start of its run, where an opaque call was set up */
};

/* The log's actions (uint32_t), in an order that holds the thread of `pair.first` back until
 * `pair.then` has run, and then goes on as the log does. NULL if that way does not apply. */
GArray *rb_swap(const struct rb_action_log *log, struct rb_action_pair pair, enum rb_swap_way way);

/* Whether `then` did run in `other`, and before `first` if that ran at all. */
bool rb_is_swapped(const struct rb_action_log *log, struct rb_action_pair pair,
                   const struct rb_action_log *other);

#endif
