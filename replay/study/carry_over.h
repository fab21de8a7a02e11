/* Carries a schedule over to another build of its program, by its source anchors. */
#ifndef RB_REPLAY_STUDY_CARRY_OVER_H
#define RB_REPLAY_STUDY_CARRY_OVER_H

#include "replay/session/session.h"
#include "replay/trace/trace.h"

/* Replays the trace in its own build to give it source anchors. One that is very long, or does not
 * replay, gets none. */
void rb_add_anchors(struct rb_trace *trace, struct rb_session *session);

/* Replaces the trace's plan and build id with those of the nearest schedule of the session's
 * program, which then replays strictly. *divergence, which the caller frees, says where that
 * schedule first differs from the trace; it is NULL if each thread did all the same things. */
bool rb_carry_over(struct rb_trace *trace, struct rb_session *session, char **divergence,
                   GError **error);

#endif
