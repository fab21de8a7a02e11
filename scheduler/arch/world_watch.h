/* The two ways in which a thread can ask something of the world with no hook seeing it: a system
 * call, and a reading of the processor's cycle counter. The kernel can trap both. */
#ifndef RB_ARCH_WORLD_WATCH_H
#define RB_ARCH_WORLD_WATCH_H

#include "scheduler/base/base.h"

/* Makes the calling thread's system calls raise SIGSYS, but for the library's own; or ends that.
 * Unlike a seccomp filter, no child inherits it. Returns false if the kernel cannot. */
bool rb_trap_system_calls(bool traps);

/* From now on a system call raises SIGSYS, and a reading of the counter SIGSEGV. Either's handler
 * must end the watch. Returns false if the kernel cannot. */
bool rb_watch_world(void);

/* Returns whether it was being watched. */
bool rb_unwatch_world(void);

#endif
