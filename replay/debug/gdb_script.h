/* The commands that racebench adds to gdb, for one schedule. */
#ifndef RB_REPLAY_DEBUG_GDB_SCRIPT_H
#define RB_REPLAY_DEBUG_GDB_SCRIPT_H

#include "replay/study/explain.h"

/* Writes a script that stops at the finding, or with none at the first event. It starts a live
 * process itself; a `recorded` one must be continued. `explanation` may be NULL. */
bool rb_write_gdb_script(const char *path, bool recorded, const struct rb_finding *finding,
                         const struct rb_explanation *explanation, GError **error);

#endif
