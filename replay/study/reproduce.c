#include "replay/study/reproduce.h"

#include "replay/study/carry_over.h"
#include "replay/study/confirm.h"
#include "replay/trace/kind.h"

static bool show_finding(struct rb_trace *trace, struct rb_session *session, bool other_build,
                         GError **error) {
    RB_OWNED(rb_execution) execution = rb_trace_execute(trace, session, error);
    if (execution == NULL)
        return false;
    if (rb_trace_diverged(trace, execution))
        return rb_fail(error, RB_STATUS_UNABLE, "the replay diverged %s", execution->divergence);
    if (trace->finding == NULL)
        return true;
    const struct rb_finding *again = other_build ? rb_execution_find_like(execution, trace->finding)
                                                 : rb_execution_find(execution, trace->finding);
    if (again == NULL)
        return rb_fail(error, RB_STATUS_UNABLE, "the trace's %s does not show %s",
                       rb_kind_name(trace->finding->kind),
                       other_build ? "in this build; 'racebench run --near' searches around it"
                                   : "again, so it depends on something outside the schedule");
    rb_finding_free(trace->finding);
    trace->finding = rb_finding_copy(again);
    return true;
}

bool rb_trace_locate(struct rb_trace *trace, const char *replacement, bool tsan, GError **error) {
    struct rb_program *program =
        rb_program_locate(trace->program, replacement, tsan || trace->tsan, error);
    if (program == NULL)
        return false;
    rb_program_free(trace->program);
    trace->program = program;
    rb_program_announce(program);
    return true;
}

struct rb_session *rb_reproduce(struct rb_trace *trace, const char *replacement, GError **error) {
    if (!rb_trace_locate(trace, replacement, false, error))
        return NULL;
    struct rb_config config = rb_trace_config(trace);
    RB_OWNED(rb_session) session = rb_session_open(trace->program, &config, error);
    if (session == NULL)
        return NULL;
    bool other_build = strcmp(rb_session_build_id(session), trace->build_id) != 0;
    g_autofree char *divergence = NULL;
    if (other_build) {
        rb_say("this is another build than the trace's; following the trace by source sites");
        if (!rb_carry_over(trace, session, &divergence, error))
            return NULL;
    }
    return show_finding(trace, session, other_build, error) ? g_steal_pointer(&session) : NULL;
}
