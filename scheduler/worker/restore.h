/* Restore isolation: one process runs many schedules, and copies back the memory that they wrote.
 * It is right because dirty.c sees every write, and guard.c every system call. */
#ifndef RB_WORKER_RESTORE_H
#define RB_WORKER_RESTORE_H

#include "scheduler/base/base.h"

#include <ucontext.h>

/* Called by main, on a fiber. Returns once for each schedule, with that schedule in hand. */
void rb_restore_begin(void);

/* Called by main within an opening. Moves this process's snapshot to here, and returns once for
 * this schedule and for each later one. */
void rb_restore_advance(void);
bool rb_restore_has_advanced(void);

/* Abandons the calling thread, and makes the last of those two return again. */
__attribute__((noreturn)) void rb_restore_snapshot(void);

void rb_warn_of_fork(const char *reason);

/* ---- dirty.c ----
 * Which pages schedules write. Each is write-protected until one does, and from then on is copied
 * back after every schedule, which costs a fortieth of a page fault. */

/* Watches the process's private, writable memory outside base/addresses.h, and `extra`. */
void rb_dirty_watch(const struct rb_extent *extra, size_t extra_count);

/* Returns true if a write to `address` faulted only because its page was watched. */
bool rb_dirty_fault(uintptr_t address);

/* The kernel is about to write here, and would fail rather than fault. */
void rb_dirty_prepare(uintptr_t address, size_t size);

void rb_dirty_restore(void);
/* Watches no more. */
void rb_dirty_release(void);

/* ---- guard.c ----
 * Keeps a schedule from leaving a mark on its process that a restore would miss. The kernel hands
 * every system call to rb_guard_system_call, which allows it, notes how to undo it, or gives up.
 * Marks outside the process, as on files, are left by a forked schedule just the same. */

/* Before memory is watched, and after. */
void rb_guard_prepare(void);
void rb_guard_begin(void);

void rb_guard_system_call(int number, ucontext_t *context);

/* Closes what the schedule opened, unmaps what it mapped, and resets its signal handling. */
void rb_guard_undo(void);
/* The signal handling, as it is now, is what later schedules begin with. */
void rb_guard_keep_actions(void);

/* ---- descriptors.c ----
 * Descriptors that were open at the snapshot. Every schedule shares them, under either isolation.
 */

/* Notes which are open, and where in their files they stand. */
void rb_descriptors_note(void);
bool rb_descriptor_is_inherited(long fd);

/* Puts each file back where it stood. */
void rb_descriptors_rewind(void);

/* Makes the file of --stdin the standard input. */
void rb_input_init(void);

/* ---- shared_mappings.c ----
 * The program's shared anonymous memory, which no fork would keep from the next schedule either. */

void rb_shared_mappings_note(void);
void rb_shared_mappings_rewind(void);
bool rb_has_shared_mappings(void);

#endif
