/* Brings a trace to life on this machine, for the commands that study it. */
#ifndef RB_REPLAY_REPRODUCE_H
#define RB_REPLAY_REPRODUCE_H

#include "replay/execution.h"
#include "replay/trace.h"

/* Makes the trace's program the one that rb_program_locate finds, and announces it. */
bool rb_trace_locate(struct rb_trace *trace, const char *replacement, bool tsan, GError **error);

/* Locates and starts the program, and replays the trace; another build is followed by source sites.
 * The trace's decisions and finding become those of this replay. Fails if the finding does not show
 * again. */
struct rb_session *rb_reproduce(struct rb_trace *trace, const char *replacement, GError **error);

/* In another build the lines have moved, so a finding is known by its kind and its functions; or
 * else by its kind alone. NULL if there is none. */
const struct rb_finding *rb_execution_find_like(const struct rb_execution *execution,
                                                const struct rb_finding *wanted);

#endif
