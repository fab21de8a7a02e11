/* The commands that racebench adds to gdb, for one schedule. */
#ifndef RB_REPLAY_DEBUG_GDB_SCRIPT_H
#define RB_REPLAY_DEBUG_GDB_SCRIPT_H

#include "replay/study/explain.h"

enum rb_gdb_target {
    RB_GDB_PROCESS,  /* the script starts it */
    RB_GDB_FAMILY,   /* the same, and its children are part of the schedule */
    RB_GDB_RECORDING /* it must be continued after the script */
};

/* Writes a script that stops at the finding, or with none at the first event. `explanation` may be
 * NULL. */
bool rb_write_gdb_script(const char *path, enum rb_gdb_target target,
                         const struct rb_finding *finding, const struct rb_explanation *explanation,
                         GError **error);

#endif
