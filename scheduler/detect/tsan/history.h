/* The latest accesses of a schedule. ThreadSanitizer knows the stack of an earlier access, but not
 * which event it was, and an explanation needs that. */
#ifndef RB_DETECT_TSAN_HISTORY_H
#define RB_DETECT_TSAN_HISTORY_H

#include "scheduler/core/thread.h"

/* The running event makes this access. */
void rb_remember_access(const struct rb_thread *self, uintptr_t address, size_t size, rb_site site);

/* The last event in which the thread accessed the 8 bytes around `address` at `site`, or 0 if that
 * is forgotten. */
uint32_t rb_event_of_access(const struct rb_thread *thread, uintptr_t address, rb_site site);

#endif
