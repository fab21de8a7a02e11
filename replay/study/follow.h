/* Carries a schedule over to another build of its program, by source sites. */
#ifndef RB_REPLAY_STUDY_FOLLOW_H
#define RB_REPLAY_STUDY_FOLLOW_H

#include "replay/session/session.h"
#include "replay/trace/trace.h"

/* Replays the trace in its own build to give it landmarks. One that is very long, or does not
 * replay, gets none. */
void rb_add_landmarks(struct rb_trace *trace, struct rb_session *session);

/* Replaces the trace's decisions and build id with those of the nearest schedule of the session's
 * program, which then replays strictly. *divergence, which the caller frees, says where that
 * schedule first differs from the trace; it is NULL if each thread did all the same things. */
bool rb_follow(struct rb_trace *trace, struct rb_session *session, char **divergence,
               GError **error);

#endif
