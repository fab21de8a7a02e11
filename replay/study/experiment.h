/* Runs edited plans, within a budget, to see whether a trace's finding happens again. */
#ifndef RB_REPLAY_STUDY_EXPERIMENT_H
#define RB_REPLAY_STUDY_EXPERIMENT_H

#include "replay/session/execution.h"

/* What may still be spent. Counting executions and events, not time, makes a result repeatable. */
struct rb_budget {
    uint64_t executions;
    uint64_t events;
};

/* A series of experiments on one finding. It borrows all that it points to, except `error`. */
struct rb_study {
    struct rb_session *session;
    const struct rb_finding *finding;
    struct rb_budget budget;
    uint32_t executions; /* so far */
    GError *error;       /* why the session broke, which ends all experiments */
};

bool rb_study_can_go_on(const struct rb_study *study);

/* A lenient replay, with `flags` added. NULL once the study cannot go on. */
struct rb_execution *rb_experiment(struct rb_study *study, const struct rb_full_plan *plan,
                                   uint32_t flags);

/* Longer schedules are not logged: an event takes about 200 bytes while it is studied. */
enum { RB_MAX_LOGGED_EVENTS = 4 * 1000 * 1000 };

/* As rb_experiment with RB_LOG_EVENTS, for a plan that may lead to a schedule of any length.
 * Also NULL if it is too long. */
struct rb_execution *rb_logged_experiment(struct rb_study *study, const struct rb_full_plan *plan);

/* A copy of `plan`. If it ends in the study's livelock, it loses nearly all the rounds that
 * proved it, which a replay makes by itself. */
struct rb_full_plan *rb_trim_spin(struct rb_study *study, const struct rb_full_plan *plan);

/* Hands over the study's error, if it has one, and then returns false. */
bool rb_study_end(struct rb_study *study, GError **error);

/* More events than a thread usually has between two waits, and few enough to spend on a spin. */
enum { RB_UNTIL_BLOCKED = 20000 };

#endif
