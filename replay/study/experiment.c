#include "replay/study/experiment.h"

#include "replay/base/deadline.h"

enum { LONG_SPIN = 100000 }; /* in events */

bool rb_study_can_go_on(const struct rb_study *study) {
    const struct rb_budget *budget = &study->budget;
    return study->error == NULL && budget->executions > 0 && budget->events > 0 && !rb_must_hurry();
}

/* Proving a loop endless may take millions of events, but a session does that only once. So little
 * counts after the last thread has begun to spin. */
static uint64_t cost_of(const struct rb_execution *execution) {
    uint64_t events = execution->schedule.events, last = 0;
    if (!rb_ends_in(execution, RB_LIVELOCK))
        return events;
    for (guint i = 0; i < execution->findings->len; i++) {
        const GPtrArray *parties =
            ((const struct rb_finding *)execution->findings->pdata[i])->parties;
        for (guint j = 0; j < parties->len; j++) {
            const struct rb_finding_party *party = parties->pdata[j];
            last = party->culprit ? MAX(last, party->event) : last;
        }
    }
    return MIN(events, last + LONG_SPIN);
}

struct rb_execution *rb_experiment(struct rb_study *study, const struct rb_full_plan *plan,
                                   uint32_t flags) {
    if (!rb_study_can_go_on(study))
        return NULL;
    struct rb_execution *execution =
        rb_execute(study->session, plan, flags | RB_LENIENT, NULL, &study->error);
    if (execution == NULL)
        return NULL;
    study->executions++;
    study->budget.executions--;
    study->budget.events -= MIN(study->budget.events, cost_of(execution));
    /* A schedule that hangs takes seconds, and its neighbours are likely to do the same. */
    if (rb_ends_in(execution, RB_TIMEOUT))
        study->budget.executions = 0;
    return execution;
}

/* A schedule that had to prove a loop endless is short the second time. */
static struct rb_execution *settled(struct rb_study *study, const struct rb_full_plan *plan) {
    struct rb_execution *execution = rb_experiment(study, plan, 0);
    if (execution == NULL || !rb_ends_in(execution, RB_LIVELOCK) ||
        execution->schedule.events <= LONG_SPIN)
        return execution;
    rb_execution_free(execution);
    return rb_experiment(study, plan, 0);
}

struct rb_execution *rb_logged_experiment(struct rb_study *study, const struct rb_full_plan *plan) {
    RB_OWNED(rb_execution) trial = settled(study, plan);
    if (trial == NULL || trial->schedule.events > RB_MAX_LOGGED_EVENTS)
        return NULL;
    return rb_experiment(study, plan, RB_LOG_EVENTS);
}

struct rb_full_plan *rb_trim_spin(struct rb_study *study, const struct rb_full_plan *plan) {
    uint64_t events =
        study->finding && study->finding->kind == RB_LIVELOCK ? rb_plan_events(plan) : 0;
    for (uint64_t kept = 64; kept < events && events > LONG_SPIN; kept *= 4) {
        RB_OWNED(rb_full_plan) prefix = rb_plan_prefix(plan, kept);
        RB_OWNED(rb_execution) execution = settled(study, prefix);
        if (execution != NULL && rb_execution_find(execution, study->finding) != NULL)
            return rb_plan_copy(execution->plan);
    }
    return rb_plan_copy(plan);
}

bool rb_study_end(struct rb_study *study, GError **error) {
    if (study->error == NULL)
        return true;
    g_propagate_error(error, g_steal_pointer(&study->error));
    return false;
}
