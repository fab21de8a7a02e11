/* Events on plain memory. */
#ifndef RB_MEMORY_ACCESS_H
#define RB_MEMORY_ACCESS_H

#include "scheduler/core/thread.h"

/* A plain read or write of any size: the event and its checks. */
void rb_plain_access(struct rb_thread *self, const void *address, size_t size, unsigned flags,
                     rb_site site);

/* Whether what a library function does for the code at `caller` counts as that code's accesses. It
 * does for instrumented code, and for the C++ library. */
bool rb_sees_calls_from(uintptr_t caller);

/* If so, an access by such a function. A null address, or a size of 0, is none. */
void rb_access_for(uintptr_t caller, const void *address, size_t size, unsigned flags);

/* The same for a string, of which it stops after `most` bytes. */
void rb_access_text_for(uintptr_t caller, const char *text, size_t most, unsigned flags);

/* The running event ends the life of these bytes. A thread that is blocked on them is a finding of
 * this kind; `verb` is what the event does: "frees", "destroys". */
void rb_detect_waiters(struct rb_thread *self, uintptr_t address, size_t size, enum rb_kind kind,
                       const char *verb, rb_site site);

#endif
