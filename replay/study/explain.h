/* All that can be learned of one trace by running it again. */
#ifndef RB_REPLAY_STUDY_EXPLAIN_H
#define RB_REPLAY_STUDY_EXPLAIN_H

#include "replay/study/cause.h"
#include "replay/trace/trace.h"

/* An action that stands for what is no event, such as an assertion or a wait that never ended. */
#define RB_OP_ENDING RB_OP_COUNT

struct rb_explanation {
    /* What happened; then the endings; then what the other threads would have done next. */
    struct rb_action_log *log;
    uint32_t happened;       /* actions, before the endings */
    uint32_t before_failure; /* fewer if a child failed, and other processes went on */
    struct rb_execution *failure;
    const struct rb_finding *finding; /* of `failure`; NULL if the trace has none */
    GArray *party_actions;            /* uint32_t: each party's action, or RB_NO_ACTION */
    struct rb_cause *cause;
    struct rb_symbols *symbols;
    const char *directory; /* in which the program ran; interned */
};

/* The trace must replay in `session`. Fails if it is too long to study. */
struct rb_explanation *rb_explain(const struct rb_trace *trace, struct rb_session *session,
                                  GError **error);
/* With fewer experiments, and on no other schedule. */
struct rb_explanation *rb_explain_quickly(const struct rb_trace *trace, struct rb_session *session);
void rb_explanation_free(struct rb_explanation *explanation);
RB_DEFINE_OWNED(rb_explanation, rb_explanation_free)

/* The frame of an action's stack that tells the user most, as an index. */
uint32_t rb_blamed_frame(const struct rb_explanation *explanation, uint32_t action);

#endif
