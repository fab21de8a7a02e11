/* Finds an order of a history's steps that computes the same, with few switches. */
#ifndef RB_REPLAY_STUDY_REGROUP_H
#define RB_REPLAY_STUDY_REGROUP_H

#include "replay/study/history.h"

/* What the step `goal` needs comes first. An `eager` thread goes on for as long as it can, which
 * saves switches; otherwise it stops when it has done what is needed, which saves events. */
struct rb_decisions *rb_regroup(const struct rb_history *history, uint32_t goal, bool eager);

#endif
