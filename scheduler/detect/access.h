/* An access as both detectors see it. The event that makes it is running. */
#ifndef RB_DETECT_ACCESS_H
#define RB_DETECT_ACCESS_H

#include "scheduler/detect/heap_check.h"
#include "scheduler/detect/race.h"

/* "reads" and "read", "writes" and "wrote", and so on, for rb_access_flag. */
const char *rb_access_verb(unsigned flags);
const char *rb_past_verb(unsigned flags);

/* `flags` are of rb_access_flag. */
static inline void rb_detect_range(struct rb_thread *self, uintptr_t address, size_t size,
                                   unsigned flags, rb_site site) {
    self->next.site = site;
    rb_check_heap_range(self, address, size, rb_access_verb(flags));
    rb_check_range(self, address, size, flags, site);
}

/* The same, for at most 8 bytes. */
RB_INLINE void rb_detect(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                         rb_site site) {
    if (rb_unlikely(rb_heap_suspects(address, size)))
        rb_detect_range(self, address, size, flags, site);
    else
        rb_check_access(self, address, size, flags, site);
}

/* A plain read or write of any size: the event and its checks. */
void rb_plain_access(struct rb_thread *self, const void *address, size_t size, unsigned flags,
                     rb_site site);

/* The running event uses the synchronisation object at its address, which must not be freed or
 * rewritten meanwhile. `verb` is as for rb_check_heap_range. Call it after any acquire. */
void rb_detect_use(struct rb_thread *self, size_t size, const char *verb);

/* The running event ends the life of these bytes. A thread that is blocked on them is a finding of
 * this kind; `deed` is what the event does: "frees", "destroys". */
void rb_detect_waiters(struct rb_thread *self, uintptr_t address, size_t size, enum rb_kind kind,
                       const char *deed, rb_site site);

#endif
