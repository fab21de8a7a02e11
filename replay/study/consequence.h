/* Two jobs that run in the wrong order often get it in a queue, and only there can a swap change
 * it. The queue is not at fault, so this finds what the swap changes for the jobs' own data. */
#ifndef RB_REPLAY_STUDY_CONSEQUENCE_H
#define RB_REPLAY_STUDY_CONSEQUENCE_H

#include "replay/study/conflict.h"

/* Finds a write and a read of it, after the action `swapped` and outside any lock, that come in the
 * other order in `passing`. The jobs may be on other threads there, or both on one. */
bool rb_find_consequence(const struct rb_action_log *log, const struct rb_action_log *passing,
                         uint32_t swapped, struct rb_action_pair *found);

#endif
