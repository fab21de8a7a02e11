/* Finds an order of a log's actions that computes the same, with few switches. */
#ifndef RB_REPLAY_STUDY_REGROUP_H
#define RB_REPLAY_STUDY_REGROUP_H

#include "replay/study/action_log.h"

/* What the action `goal` needs comes first. An `eager` thread goes on for as long as it can, which
 * saves switches; otherwise it stops when it has done what is needed, which saves events. */
struct rb_full_plan *rb_regroup(const struct rb_action_log *log, uint32_t goal, bool eager);

#endif
