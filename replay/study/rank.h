/* Of the many swaps that avert a failure, picks the few that tell why it happens. */
#ifndef RB_REPLAY_STUDY_RANK_H
#define RB_REPLAY_STUDY_RANK_H

#include "replay/study/suspects.h"

/* Whether the log's `findings` have a race at its two sites. */
bool rb_pair_races(const struct rb_action_log *log, const GPtrArray *findings,
                   struct rb_action_pair pair);

/* Sets `races` from the log's `findings`, and puts the likeliest suspects first. */
void rb_sort_suspects(const struct rb_action_log *log, const GPtrArray *findings, GArray *suspects);

/* Whether its actions only pass data on, as locks, atomics and what locks guard do. */
bool rb_is_synchronisation(const struct rb_action_log *log, const struct rb_suspect *suspect);

/* Puts first those of the `averting` suspects that tell most. */
void rb_sort_averting(const struct rb_action_log *log, GArray *averting);

/* Sorts the `averting` suspects, and appends at most four to `pairs` (struct rb_action_pair). */
void rb_choose_pairs(const struct rb_action_log *log, GArray *averting, GArray *pairs);

#endif
