#include "replay/study/experiment.h"

enum { LONG_SPIN = 100000 }; /* in events */

bool rb_lab_is_open(const struct rb_lab *lab) {
    const struct rb_budget *budget = &lab->budget;
    return lab->error == NULL && budget->executions > 0 && budget->events > 0 &&
           (budget->deadline_us == 0 || g_get_monotonic_time() < budget->deadline_us);
}

struct rb_execution *rb_experiment(struct rb_lab *lab, const struct rb_decisions *decisions,
                                   uint32_t flags) {
    if (!rb_lab_is_open(lab))
        return NULL;
    struct rb_execution *execution =
        rb_execute(lab->session, decisions, flags | RB_LENIENT, NULL, &lab->error);
    if (execution == NULL)
        return NULL;
    lab->executions++;
    lab->budget.executions--;
    /* Proving a loop endless takes millions of events, but a session does that only once. */
    uint64_t events = execution->schedule.events;
    lab->budget.events -= MIN(lab->budget.events,
                              rb_ends_in(execution, RB_LIVELOCK) ? MIN(events, LONG_SPIN) : events);
    /* A schedule that hangs takes seconds, and its neighbours are likely to do the same. */
    if (rb_ends_in(execution, RB_TIMEOUT))
        lab->budget.executions = 0;
    return execution;
}

/* A schedule that had to prove a loop endless is short the second time. */
static struct rb_execution *settled(struct rb_lab *lab, const struct rb_decisions *decisions) {
    struct rb_execution *execution = rb_experiment(lab, decisions, 0);
    if (execution == NULL || !rb_ends_in(execution, RB_LIVELOCK) ||
        execution->schedule.events <= LONG_SPIN)
        return execution;
    rb_execution_free(execution);
    return rb_experiment(lab, decisions, 0);
}

struct rb_execution *rb_logged_experiment(struct rb_lab *lab,
                                          const struct rb_decisions *decisions) {
    RB_OWNED(rb_execution) trial = settled(lab, decisions);
    if (trial == NULL || trial->schedule.events > RB_MAX_LOGGED_EVENTS)
        return NULL;
    return rb_experiment(lab, decisions, RB_LOG_EVENTS);
}

struct rb_decisions *rb_trim_spin(struct rb_lab *lab, const struct rb_decisions *decisions) {
    uint64_t events =
        lab->finding && lab->finding->kind == RB_LIVELOCK ? rb_decisions_events(decisions) : 0;
    for (uint64_t kept = 64; kept < events && events > LONG_SPIN; kept *= 4) {
        RB_OWNED(rb_decisions) prefix = rb_decisions_prefix(decisions, kept);
        RB_OWNED(rb_execution) execution = settled(lab, prefix);
        if (execution != NULL && rb_execution_find(execution, lab->finding) != NULL)
            return rb_decisions_copy(execution->decisions);
    }
    return rb_decisions_copy(decisions);
}

bool rb_lab_close(struct rb_lab *lab, GError **error) {
    if (lab->error == NULL)
        return true;
    g_propagate_error(error, g_steal_pointer(&lab->error));
    return false;
}
