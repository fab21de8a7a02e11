/* Finds by experiment what a failure depends on. docs/debugging.md gives the method. */
#ifndef RB_REPLAY_STUDY_CAUSE_H
#define RB_REPLAY_STUDY_CAUSE_H

#include "replay/study/conflict.h"
#include "replay/study/experiment.h"

struct rb_cause {
    /* struct rb_action_pair: swapping any one averts the failure. Or a single one, within a thread,
     * that no passing schedule has. */
    GArray *pairs;
    GArray *stalls;   /* uint32_t: actions that end a timed wait early, as the failure needs */
    uint32_t choices; /* a bit for each rb_choice_kind whose values the failure needs */
    uint32_t orders;  /* other orders that were tried, with the same choices */
    uint32_t averted; /* those in which the finding did not show */
    bool thorough;    /* the budget lasted for all the random ones */
};

/* Experiments within the study's budget. `log` is of `failure`, which shows its finding. */
struct rb_cause *rb_find_cause(struct rb_study *study, const struct rb_action_log *log,
                               const struct rb_execution *failure, uint32_t failing_thread);

struct rb_cause *rb_cause_new(void);
void rb_cause_free(struct rb_cause *cause);

#endif
