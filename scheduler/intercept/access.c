/* The compiler's hooks for plain accesses and calls. */
#include "scheduler/detect/access.h"
#include "scheduler/intercept/intercept.h"

/* Out of line, so that the common case needs no registers saved. */
static __attribute__((noinline)) void access_slowly(uintptr_t address, size_t size, unsigned flags,
                                                    uintptr_t caller) {
    struct rb_thread *self = rb_self;
    rb_site site = rb_site_at(caller);
    rb_access_event(self, flags & RB_WRITES ? RB_OP_WRITE : RB_OP_READ, address, size, site);
    rb_detect(self, address, size, flags, site);
}

RB_INLINE void access(const void *pointer, size_t size, unsigned flags, uintptr_t caller) {
    struct rb_thread *self = rb_self;
    uintptr_t address = (uintptr_t)pointer;
    if (!self)
        return;
    if (size > RB_GRANULE) {
        rb_plain_access(self, pointer, size, flags, rb_site_at(caller));
    } else if (rb_unlikely(caller >= RB_FIRST_LIBRARY_SITE || rb_must_stop_at((rb_site)caller))) {
        access_slowly(address, size, flags, caller);
    } else {
        rb_access_event(self, flags & RB_WRITES ? RB_OP_WRITE : RB_OP_READ, address, size,
                        (rb_site)caller);
        rb_detect(self, address, size, flags, (rb_site)caller);
    }
}

#define ACCESS_HOOKS(prefix, size)                                                                 \
    RB_HOOK(void, prefix##read##size, const void *address) {                                       \
        access(address, size, 0, RB_CALLER_ADDRESS);                                               \
    }                                                                                              \
    RB_HOOK(void, prefix##write##size, void *address) {                                            \
        access(address, size, RB_WRITES, RB_CALLER_ADDRESS);                                       \
    }

ACCESS_HOOKS(, 1)
ACCESS_HOOKS(, 2)
ACCESS_HOOKS(, 4)
ACCESS_HOOKS(, 8)
ACCESS_HOOKS(, 16)
ACCESS_HOOKS(unaligned_, 2)
ACCESS_HOOKS(unaligned_, 4)
ACCESS_HOOKS(unaligned_, 8)
ACCESS_HOOKS(unaligned_, 16)

RB_HOOK(void, read_range, void *address, size_t size) {
    if (rb_self)
        rb_plain_access(rb_self, address, size, 0, RB_CALLER);
}

RB_HOOK(void, write_range, void *address, size_t size) {
    if (rb_self)
        rb_plain_access(rb_self, address, size, RB_WRITES, RB_CALLER);
}

RB_HOOK(void, vptr_read, void **pointer) {
    access(pointer, sizeof *pointer, 0, RB_CALLER_ADDRESS);
}

/* A destructor first stores the table that the object already has, which harms no reader. */
RB_HOOK(void, vptr_update, void **pointer, void *table) {
    access(pointer, sizeof *pointer, *pointer == table ? 0 : RB_WRITES, RB_CALLER_ADDRESS);
}

RB_HOOK(void, func_entry, void *caller) {
    uintptr_t address = (uintptr_t)caller;
    if (rb_unlikely(address >= RB_FIRST_LIBRARY_SITE))
        address = rb_self ? rb_portable_site(rb_library_site(address)) : 0;
    rb_calls.outer[rb_calls.depth++ % RB_COUNT(rb_calls.outer)] = rb_calls.context;
    rb_calls.context = rb_calls.context * 0x9e3779b1U + (uint32_t)address;
}

RB_HOOK(void, func_exit, void) {
    rb_calls.context = rb_calls.outer[--rb_calls.depth % RB_COUNT(rb_calls.outer)];
}

/* Each instrumented file calls it from a constructor; start.c has done the work by then. */
RB_HOOK(void, init, void) {}
