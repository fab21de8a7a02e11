/* Opens a trace in gdb, live or from an rr recording, stopped at its failure. */
#ifndef RB_REPLAY_DEBUG_DEBUGGER_H
#define RB_REPLAY_DEBUG_DEBUGGER_H

#include "replay/debug/rr.h"
#include "replay/study/explain.h"

enum rb_debugger_kind { RB_NO_DEBUGGER, RB_GDB, RB_RR };

struct rb_debugger {
    enum rb_debugger_kind kind;
    const char *folder;           /* where rr's recording is kept, unopened; or NULL */
    const char *const *arguments; /* for gdb, NULL-terminated; or NULL */
    struct rb_rr rr;              /* set by rb_debugger_check */
};

/* Fails unless the tools that it needs work here, and its folder can be used. */
bool rb_debugger_check(struct rb_debugger *debugger, GError **error);

/* Returns when the user leaves the debugger, or the recording is made. The trace must replay in
 * `session`, in which the cause is looked for first. */
bool rb_debug(const struct rb_debugger *debugger, const struct rb_trace *trace,
              struct rb_session *session, GError **error);

/* Packs a recording that shows `finding` and adds the script for gdb. Returns the command that
 * opens it at the finding, which the caller frees. `explanation` may be NULL. */
char *rb_keep_recording(const struct rb_rr *rr, const char *folder,
                        const struct rb_finding *finding, const struct rb_explanation *explanation,
                        GError **error);

#endif
