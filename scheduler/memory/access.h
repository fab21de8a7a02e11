/* Events on plain memory. */
#ifndef RB_MEMORY_ACCESS_H
#define RB_MEMORY_ACCESS_H

#include "scheduler/core/thread.h"

/* A plain read or write of any size: the event and its checks. */
void rb_plain_access(struct rb_thread *self, const void *address, size_t size, unsigned flags,
                     rb_site site);

/* The running event ends the life of these bytes. A thread that is blocked on them is a finding of
 * this kind; `verb` is what the event does: "frees", "destroys". */
void rb_detect_waiters(struct rb_thread *self, uintptr_t address, size_t size, enum rb_kind kind,
                       const char *verb, rb_site site);

#endif
