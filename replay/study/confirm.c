#include "replay/study/confirm.h"

#include "replay/study/carry_over.h"
#include "replay/study/locks.h"
#include "replay/study/needs.h"
#include "replay/study/shrink.h"

struct rb_execution *rb_trace_execute(const struct rb_trace *trace, struct rb_session *session,
                                      GError **error) {
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (trace->finding != NULL)
        rb_finding_add_events(trace->finding, events);
    return rb_execute_with_stacks(session, trace->plan, 0, events, error);
}

bool rb_trace_diverged(const struct rb_trace *trace, const struct rb_execution *execution) {
    /* The wall clock never stops a schedule at the same event twice. */
    bool timed_out_again = trace->finding != NULL && trace->finding->kind == RB_TIMEOUT &&
                           rb_execution_find(execution, trace->finding) != NULL;
    return execution->divergence != NULL && !timed_out_again;
}

/* A finding is of use without either, so errors are dropped. */
void rb_annotate(struct rb_execution *execution, struct rb_finding *finding,
                 struct rb_session *session, struct rb_budget budget) {
    if (finding->kind == RB_DATA_RACE && !rb_add_locks(execution, session, NULL))
        return;
    struct rb_study study = {.session = session, .finding = finding, .budget = budget};
    if (!rb_ends_in(execution, RB_TIMEOUT) && finding->needs == NULL)
        finding->needs = rb_find_needs(&study, execution);
    rb_study_end(&study, NULL);
}

bool rb_confirm(struct rb_trace *trace, const struct rb_config *config, GError **error) {
    RB_OWNED(rb_session) session = rb_session_open(trace->program, config, error);
    if (session == NULL)
        return false;
    RB_OWNED(rb_execution) execution = rb_trace_execute(trace, session, error);
    if (execution == NULL)
        return false;
    struct rb_finding *again =
        trace->finding != NULL ? rb_execution_find(execution, trace->finding) : NULL;
    if (rb_trace_diverged(trace, execution))
        return rb_fail(error, RB_STATUS_UNABLE, "the replay diverged %s", execution->divergence);
    if (again == NULL && trace->finding != NULL)
        return rb_fail(error, RB_STATUS_UNABLE, RB_NOT_REPRODUCED);
    if (again != NULL) {
        rb_annotate(execution, again, session,
                    (struct rb_budget){.executions = 40, .events = 10000000});
        rb_finding_free(trace->finding);
        trace->finding = rb_finding_copy(again);
    }
    g_free(trace->output);
    trace->output = g_steal_pointer(&execution->output);
    return true;
}

/* The cause of a race is its two accesses in any schedule, and a run may find hundreds. Under
 * ThreadSanitizer an execution takes milliseconds, and not microseconds. */
static struct rb_budget quick_budget(const struct rb_trace *trace) {
    unsigned executions = trace->finding->kind == RB_DATA_RACE ? 20 : 200;
    return (struct rb_budget){.executions = trace->tsan ? executions / 10 : executions,
                              .events = 4000000};
}

/* A trace is of use without either, so errors are left for the confirmation to meet. */
static void improve(struct rb_trace *trace, const struct rb_config *config, bool shrink) {
    if (trace->finding != NULL && trace->finding->kind == RB_TIMEOUT)
        return;
    RB_OWNED(rb_session) session = rb_session_open(trace->program, config, NULL);
    if (session == NULL)
        return;
    if (shrink && trace->finding != NULL) {
        struct rb_study study = {
            .session = session, .finding = trace->finding, .budget = quick_budget(trace)};
        RB_OWNED(rb_full_plan) longer = trace->plan;
        trace->plan = rb_shrink(&study, longer);
        if (!rb_study_end(&study, NULL))
            return;
    }
    rb_add_anchors(trace, session);
}

bool rb_prepare_trace(struct rb_trace *trace, const struct rb_config *config, bool shrink,
                      GError **error) {
    RB_OWNED(rb_full_plan) original = rb_plan_copy(trace->plan);
    improve(trace, config, shrink);
    if (rb_plan_hash(trace->plan) != rb_plan_hash(original)) {
        if (rb_confirm(trace, config, NULL))
            return true;
        rb_plan_free(trace->plan);
        trace->plan = g_steal_pointer(&original);
        g_array_set_size(trace->anchors, 0);
    }
    return rb_confirm(trace, config, error);
}
