/* One experiment on a failure: another order of its actions. Every schedule that passes on the way
 * is kept as evidence of which orders are harmless. */
#ifndef RB_REPLAY_STUDY_TRIAL_H
#define RB_REPLAY_STUDY_TRIAL_H

#include "replay/study/experiment.h"
#include "replay/study/suspects.h"

struct rb_trials {
    struct rb_study *study;
    bool counts_own_pairs;      /* those within a thread are evidence too */
    uint32_t orders;            /* that were tried */
    uint32_t averted;           /* those in which the finding did not show */
    uint32_t passing;           /* those with no failure at all */
    GHashTable *passing_orders; /* rb_order_of -> in how many of these */
};

/* Equal for pairs that have the same sites, and as many writes between them. */
void *rb_order_of(const struct rb_action_log *log, const struct rb_action_pair *pair);
/* Adds one to what the table holds for `key`, and returns that. */
uint32_t rb_count_up(GHashTable *counts, void *key);

bool rb_averts(struct rb_study *study, const struct rb_full_plan *plan);

/* Each returns the log of the other order if that averts the finding, and otherwise NULL. A swap
 * must also really happen, and avert it with all else kept in order. `clean` is set to whether
 * nothing else failed. */
struct rb_action_log *rb_try_order(struct rb_trials *trials, const struct rb_full_plan *plan,
                                   bool *clean);
struct rb_action_log *rb_try_swap(struct rb_trials *trials, const struct rb_action_log *log,
                                  struct rb_suspect *suspect);

#endif
