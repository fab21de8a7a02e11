/* The compiler's hooks for plain accesses and calls. */
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/memory/calls.h"
#include "scheduler/memory/coast.h"

static __attribute__((noinline)) void access_slowly(uintptr_t address, size_t size, unsigned flags,
                                                    uintptr_t caller) {
    struct rb_thread *self = rb_self;
    if (rb_now.coasts && rb_coast_through(self, address, caller, rb_coast_shape(self, size, flags)))
        return;
    rb_site site = rb_site_at(caller);
    rb_access_event(self, flags & RB_WRITES ? RB_OP_WRITE : RB_OP_READ, address, size, site);
    if (size > RB_GRANULE)
        rb_detect_range(self, address, size, flags, site);
    else
        rb_detect(self, address, size, flags, site);
    /* So that the next access at this site comes here too, and is a point. */
    if (rb_unlikely(rb_site_races(site)))
        rb_end_recency(self);
    if (rb_unlikely(rb_now.coasts))
        rb_coast_learn(self, address, caller, rb_coast_shape(self, size, flags));
}

/* The commonest accesses make no call but a last one, and so save no registers. */
RB_INLINE void hook_access(const void *pointer, size_t size, unsigned flags, uintptr_t caller,
                           void (*check)(uintptr_t address, rb_site site)) {
    struct rb_thread *self = rb_self;
    uintptr_t address = (uintptr_t)pointer;
    if (rb_unlikely(!self))
        return;
    bool goes_by = check && rb_now.events < rb_now.next_stop;
    if (rb_likely(goes_by && rb_is_checked(self, address, size, flags, caller))) {
        rb_count_own_event((rb_site)caller);
        rb_note_footprint(self, address, flags & RB_WRITES);
    } else if (goes_by && caller < RB_FIRST_LIBRARY_SITE && !rb_site_races((rb_site)caller)) {
        rb_count_own_event((rb_site)caller);
        rb_note_footprint(self, address, flags & RB_WRITES);
        check(address, (rb_site)caller);
    } else if (!rb_now.coasts || !rb_coast_on(self, address, size, flags, caller)) {
        access_slowly(address, size, flags, caller);
    }
}

#define CHECKS(size)                                                                               \
    static __attribute__((noinline)) void check_read##size(uintptr_t address, rb_site site) {      \
        rb_detect(rb_self, address, size, 0, site);                                                \
    }                                                                                              \
    static __attribute__((noinline)) void check_write##size(uintptr_t address, rb_site site) {     \
        rb_detect(rb_self, address, size, RB_WRITES, site);                                        \
    }

CHECKS(1)
CHECKS(2)
CHECKS(4)
CHECKS(8)
#define check_read16 NULL
#define check_write16 NULL

#define ACCESS_HOOKS(prefix, size)                                                                 \
    RB_HOOK(void, prefix##read##size, const void *address) {                                       \
        hook_access(address, size, 0, RB_CALLER_ADDRESS, check_read##size);                        \
    }                                                                                              \
    RB_HOOK(void, prefix##write##size, void *address) {                                            \
        hook_access(address, size, RB_WRITES, RB_CALLER_ADDRESS, check_write##size);               \
    }

RB_FOR_EACH_ACCESS(ACCESS_HOOKS)

RB_HOOK(void, read_range, void *address, size_t size) {
    if (rb_self)
        rb_plain_access(rb_self, address, size, 0, RB_CALLER);
}

RB_HOOK(void, write_range, void *address, size_t size) {
    if (rb_self)
        rb_plain_access(rb_self, address, size, RB_WRITES, RB_CALLER);
}

RB_HOOK(void, vptr_read, void **pointer) {
    hook_access(pointer, sizeof *pointer, 0, RB_CALLER_ADDRESS, check_read8);
}

/* A destructor first stores the table that the object already has, which harms no reader. */
RB_HOOK(void, vptr_update, void **pointer, void *table) {
    if (rb_self)
        rb_plain_access(rb_self, pointer, sizeof *pointer, *pointer == table ? 0 : RB_WRITES,
                        RB_CALLER);
}

RB_HOOK(void, func_entry, void *caller) {
    rb_enter_call((uintptr_t)caller);
}

RB_HOOK(void, func_exit, void) {
    rb_leave_call();
}

/* Each instrumented file calls it from a constructor; start.c has done the work by then. */
RB_HOOK(void, init, void) {}
