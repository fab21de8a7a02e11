/* Which pages schedules write. Each is write-protected until one does, and from then on is copied
 * back after every schedule, which costs a fortieth of a page fault. */
#ifndef RB_WORKER_DIRTY_H
#define RB_WORKER_DIRTY_H

#include "scheduler/base/base.h"

/* Watches the process's private, writable memory outside base/addresses.h, and the `extra` extents.
 */
void rb_dirty_watch(const struct rb_extent *extra, size_t extra_count);

/* Returns true if a write to `address` faulted only because its page was watched. */
bool rb_dirty_fault(uintptr_t address);

/* The kernel is about to write here, and would fail rather than fault. */
void rb_dirty_prepare(uintptr_t address, size_t size);

void rb_dirty_restore(void);

#endif
