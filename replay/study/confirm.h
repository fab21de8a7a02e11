/* Proves that a trace reproduces its finding before anyone is told that it does. */
#ifndef RB_REPLAY_STUDY_CONFIRM_H
#define RB_REPLAY_STUDY_CONFIRM_H

#include "replay/study/experiment.h"
#include "replay/trace/trace.h"

#define RB_NOT_REPRODUCED                                                                          \
    "the replay made the same decisions and did not fail that way, so the failure depends on "     \
    "something outside the schedule"

/* Replays the trace strictly in `session`, with whole stacks. */
struct rb_execution *rb_trace_execute(const struct rb_trace *trace, struct rb_session *session,
                                      GError **error);

bool rb_trace_diverged(const struct rb_trace *trace, const struct rb_execution *execution);

/* Adds to a finding of `execution` what further replays tell: a race's locks, and its needs. */
void rb_annotate(struct rb_execution *execution, struct rb_finding *finding,
                 struct rb_session *session, struct rb_budget budget);

/* Replays the trace in a fresh process that is configured as `config`. If its finding happens
 * again, the trace gets the whole stacks, the annotations and the output. If not, the trace is
 * unchanged, and the error says what differed. */
bool rb_confirm(struct rb_trace *trace, const struct rb_config *config, GError **error);

/* What every trace of `run` and `scenario` goes through before it is saved: with `shrink` it is
 * made smaller within a fixed number of executions; then it is anchored and confirmed. */
bool rb_prepare_trace(struct rb_trace *trace, const struct rb_config *config, bool shrink,
                      GError **error);

#endif
