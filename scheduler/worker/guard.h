/* Keeps a schedule from leaving a mark on its process that a restore would miss. A seccomp filter
 * hands every system call to rb_guard_system_call, which allows it, notes how to undo it, or gives
 * up. Marks outside the process, as on files, are left by a forked schedule just the same. */
#ifndef RB_WORKER_GUARD_H
#define RB_WORKER_GUARD_H

#include "scheduler/base/base.h"

#include <ucontext.h>

/* Before memory is watched, and after. */
void rb_guard_prepare(void);
void rb_guard_begin(void);

void rb_guard_system_call(int number, ucontext_t *context);

/* Closes what the schedule opened, unmaps what it mapped, and resets its signal handling. */
void rb_guard_undo(void);

#endif
