#include "replay/confirm.h"

struct rb_execution *rb_trace_execute(const struct rb_trace *trace, struct rb_session *session,
                                      GError **error) {
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (trace->finding != NULL)
        rb_finding_add_events(trace->finding, events);
    return rb_execute_with_stacks(session, trace->decisions, 0, events, error);
}

bool rb_trace_diverged(const struct rb_trace *trace, const struct rb_execution *execution) {
    /* The wall clock never stops a schedule at the same event twice. */
    bool timed_out_again = trace->finding != NULL && trace->finding->kind == RB_TIMEOUT &&
                           rb_execution_find(execution, trace->finding) != NULL;
    return execution->divergence != NULL && !timed_out_again;
}

bool rb_confirm(struct rb_trace *trace, const struct rb_config *config, GError **error) {
    RB_OWNED(rb_session) session = rb_session_open(trace->program, config, error);
    if (session == NULL)
        return false;
    RB_OWNED(rb_execution) execution = rb_trace_execute(trace, session, error);
    if (execution == NULL)
        return false;
    const struct rb_finding *again =
        trace->finding != NULL ? rb_execution_find(execution, trace->finding) : NULL;
    if (rb_trace_diverged(trace, execution))
        return rb_fail(error, RB_STATUS_UNABLE, "the replay diverged %s", execution->divergence);
    if (again == NULL && trace->finding != NULL)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "the replay made the same decisions and did not fail that way, so the "
                       "failure depends on something outside the schedule");
    if (again != NULL) {
        rb_finding_free(trace->finding);
        trace->finding = rb_finding_copy(again);
    }
    g_free(trace->output);
    trace->output = g_steal_pointer(&execution->output);
    return true;
}

bool rb_prepare_trace(struct rb_trace *trace, const struct rb_config *config,
                      bool shrink G_GNUC_UNUSED, GError **error) {
    return rb_confirm(trace, config, error);
}
