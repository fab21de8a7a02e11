/* Of the many swaps that avert a failure, picks the few that tell why it happens. */
#ifndef RB_REPLAY_STUDY_RANK_H
#define RB_REPLAY_STUDY_RANK_H

#include "replay/study/suspects.h"

/* Sets `races` from the log's `findings`, and puts the likeliest suspects first. */
void rb_sort_suspects(const struct rb_action_log *log, const GPtrArray *findings, GArray *suspects);

/* Puts first those of the `averting` suspects that tell most. */
void rb_sort_averting(const struct rb_action_log *log, GArray *averting);

/* Sorts the `averting` suspects, and appends at most four to `pairs` (struct rb_action_pair). */
void rb_choose_pairs(const struct rb_action_log *log, GArray *averting, GArray *pairs);

#endif
