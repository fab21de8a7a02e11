/* Finds by experiment what a failure depends on. docs/debugging.md gives the method. */
#ifndef RB_REPLAY_STUDY_CAUSE_H
#define RB_REPLAY_STUDY_CAUSE_H

#include "replay/study/conflict.h"
#include "replay/study/strengthen.h"

/* Why its pairs are taken for the cause. The first four need no swap. */
enum rb_ground {
    RB_GROUND_RACE,     /* they are the two accesses */
    RB_GROUND_FREE,     /* the free, and the use */
    RB_GROUND_CYCLE,    /* each lock's taking, and the wait for it */
    RB_GROUND_STALE,    /* each store, and a load that must miss it */
    RB_GROUND_SWAP,     /* swapping any one averts the failure */
    RB_GROUND_QUEUE,    /* so does a swap in a queue, which reverses it */
    RB_GROUND_OWN_WRITE /* it lies within a thread, and no passing schedule has it */
};

struct rb_cause {
    GArray *pairs; /* struct rb_action_pair */
    enum rb_ground ground;
    uint32_t witnesses; /* other failing schedules, */
    uint32_t agreeing;  /* and those in which the same holds */
    GArray *stalls;     /* uint32_t: actions that end a timed wait early, as the failure needs */
    uint32_t choices;   /* a bit for each rb_choice_kind whose values the failure needs */
    uint32_t orders;    /* other orders that were tried, with the same choices */
    uint32_t averted;   /* those in which the finding did not show */
    bool thorough;      /* the budget lasted for all the random ones */
    struct rb_strengthening strengthening; /* of RB_GROUND_STALE; its lines may be NULL */
};

/* Another schedule with the same finding, whose log has its stacks, endings and future. */
struct rb_witness {
    const struct rb_action_log *log;
    const GPtrArray *findings;
};

/* `log` is of `failure`, which shows the study's finding. The first fills in `stalls` and
 * `choices`, and the second the rest; it spends the study's budget on the log, and as much on
 * `witnesses`. With none, not even an empty array, it tries only the swaps. */
void rb_try_surprises(struct rb_study *study, const struct rb_action_log *log,
                      struct rb_cause *cause);
void rb_find_cause(struct rb_study *study, const struct rb_action_log *log,
                   const struct rb_execution *failure, uint32_t failing_thread,
                   const GArray *witnesses, struct rb_cause *cause);

bool rb_cause_is_sure(const struct rb_cause *cause);

struct rb_cause *rb_cause_new(void);
void rb_cause_free(struct rb_cause *cause);

#endif
