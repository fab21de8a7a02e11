/* Runs edited decisions, within a budget, to see whether a trace's finding happens again. */
#ifndef RB_REPLAY_STUDY_EXPERIMENT_H
#define RB_REPLAY_STUDY_EXPERIMENT_H

#include "replay/session/execution.h"

/* What may still be spent. Counting executions and events, not time, makes a result repeatable. */
struct rb_budget {
    uint64_t executions;
    uint64_t events;
    int64_t deadline_us; /* of g_get_monotonic_time; 0: none */
};

/* Borrows all that it points to, except `error`. */
struct rb_lab {
    struct rb_session *session;
    const struct rb_finding *finding;
    struct rb_budget budget;
    uint32_t executions; /* so far */
    GError *error;       /* why the session broke, which ends all experiments */
};

bool rb_lab_is_open(const struct rb_lab *lab);

/* A lenient replay, with `flags` added. NULL once the lab is closed. */
struct rb_execution *rb_experiment(struct rb_lab *lab, const struct rb_decisions *decisions,
                                   uint32_t flags);

/* Longer schedules are not logged: an event takes about 200 bytes while it is studied. */
enum { RB_MAX_LOGGED_EVENTS = 4 * 1000 * 1000 };

/* As rb_experiment with RB_LOG_EVENTS, for decisions that may lead to a schedule of any length.
 * Also NULL if it is too long. */
struct rb_execution *rb_logged_experiment(struct rb_lab *lab, const struct rb_decisions *decisions);

/* A copy of `decisions`. If they end in the lab's livelock, they lose nearly all the rounds that
 * proved it, which a replay makes by itself. */
struct rb_decisions *rb_trim_spin(struct rb_lab *lab, const struct rb_decisions *decisions);

/* Hands over the lab's error, if it has one, and then returns false. */
bool rb_lab_close(struct rb_lab *lab, GError **error);

/* More events than a thread usually has between two waits, and few enough to spend on a spin. */
enum { RB_UNTIL_BLOCKED = 20000 };

#endif
