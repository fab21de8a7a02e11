/* Brings a trace to life on this machine, for the commands that study it. */
#ifndef RB_REPLAY_STUDY_REPRODUCE_H
#define RB_REPLAY_STUDY_REPRODUCE_H

#include "replay/session/execution.h"
#include "replay/trace/trace.h"

/* Makes the trace's program the one that rb_program_locate finds, and announces it. */
bool rb_trace_locate(struct rb_trace *trace, const char *replacement, bool tsan, GError **error);

/* Locates and starts the program, and replays the trace; another build is followed by source sites.
 * The trace's plan and finding become those of this replay. Fails if the finding does not show
 * again. */
struct rb_session *rb_reproduce(struct rb_trace *trace, const char *replacement, GError **error);

#endif
