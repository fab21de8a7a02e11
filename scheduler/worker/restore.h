/* Restore isolation: one process runs many schedules, and copies back the memory that they wrote.
 * It is right because dirty.c sees every write, and guard.c every system call. */
#ifndef RB_WORKER_RESTORE_H
#define RB_WORKER_RESTORE_H

#include "scheduler/core/base.h"

/* Called by main, on a fiber. Returns once for each schedule, with that schedule in hand. */
void rb_restore_begin(void);

bool rb_restoring(void);

/* Abandons the calling thread, and makes rb_restore_begin return again. */
__attribute__((noreturn)) void rb_restore_snapshot(void);

void rb_warn_of_fork(const char *reason);

/* The schedule does something that cannot be undone, so it runs again in a process of its own. */
__attribute__((noreturn)) RB_PRINTF(1) void rb_restore_give_up(const char *format, ...);
enum { RB_RESTORE_GAVE_UP = 2 }; /* the exit status of its process */

#endif
