/* The pairs of actions whose order may be a failure's cause. */
#ifndef RB_REPLAY_STUDY_SUSPECTS_H
#define RB_REPLAY_STUDY_SUSPECTS_H

#include "replay/study/conflict.h"

/* A stale read is one or two writes away from the write that it missed. */
enum { RB_CONFLICT_DEPTH = 3 };

struct rb_suspect {
    struct rb_action_pair pair;
    uint32_t distance; /* in actions, from a preemption or the failure */
    uint32_t rarity;   /* how many passing schedules never ran its two sites in this order */
    uint32_t agreeing; /* other failing schedules that a swap of the same lines averts */
    bool is_tested;    /* on them */
    bool races;        /* nothing orders its two sites in this schedule */
    bool clean;        /* its swap led to no other failure */
};

/* The conflicts and interruptions (struct rb_action_pair). */
GArray *rb_orders_between_threads(const struct rb_action_log *log);

/* Those of them that can be swapped (struct rb_suspect). */
GArray *rb_find_suspects(const struct rb_action_log *log);

/* Both logs must have their stacks. */
bool rb_have_same_lines(const struct rb_action_log *log, struct rb_action_pair pair,
                        const struct rb_action_log *other_log, struct rb_action_pair other);

#endif
