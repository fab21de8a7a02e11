/* Of the many swaps that avert a failure, picks the few that tell why it happens. */
#ifndef RB_REPLAY_STUDY_RANK_H
#define RB_REPLAY_STUDY_RANK_H

#include "replay/study/conflict.h"

struct rb_suspect {
    struct rb_action_pair pair;
    uint32_t distance; /* in actions, from a preemption or the failure */
    uint32_t rarity;   /* how many passing schedules never ran its two sites in this order */
    bool races;        /* nothing orders its two sites in this schedule */
    bool clean;        /* its swap led to no other failure */
};

/* Sets `races` from the log's `findings`, and puts the likeliest suspects first. */
void rb_sort_suspects(const struct rb_action_log *log, const GPtrArray *findings, GArray *suspects);

/* Sorts the `averting` suspects, and appends at most four to `pairs` (struct rb_action_pair). */
void rb_choose_pairs(const struct rb_action_log *log, GArray *averting, GArray *pairs);

#endif
