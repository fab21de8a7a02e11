/* The compiler's hooks for plain accesses and calls. */
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/memory/calls.h"

static __attribute__((noinline)) void access_slowly(uintptr_t address, size_t size, unsigned flags,
                                                    rb_site site) {
    struct rb_thread *self = rb_self;
    rb_access_event(self, flags & RB_WRITES ? RB_OP_WRITE : RB_OP_READ, address, size, site);
    if (size > RB_GRANULE)
        rb_detect_range(self, address, size, flags, site);
    else
        rb_detect(self, address, size, flags, site);
}

RB_INLINE void count(struct rb_thread *self, uintptr_t address, unsigned flags, rb_site site) {
    rb_count_own_event(site);
    rb_note_footprint(self, address, flags & RB_WRITES);
}

RB_INLINE bool is_checked(uintptr_t address, size_t size, unsigned flags) {
    union rb_cell *cell = size <= RB_GRANULE ? rb_cell_if_plain_case(address, size) : NULL;
    return cell && rb_is_checked_coarsely(cell, rb_aligned_bytes(address, size), flags);
}

/* For an access that is not known to be checked coarsely. */
RB_INLINE void check(uintptr_t address, size_t size, unsigned flags, rb_site site) {
    struct rb_thread *self = rb_self;
    if (rb_unlikely(size > RB_GRANULE || rb_must_stop_at(site))) {
        access_slowly(address, size, flags, site);
        return;
    }
    count(self, address, flags, site);
    union rb_cell *cell = rb_now.is_coarse ? NULL : rb_cell_if_plain_case(address, size);
    if (!cell || !rb_is_checked_exactly(cell, rb_aligned_bytes(address, size), flags, site))
        rb_detect(self, address, size, flags, site);
}

typedef void checker(uintptr_t address, rb_site site);

/* The commonest accesses make no call but a last one, and so save no registers. */
RB_INLINE void access_at(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                         rb_site site, checker *otherwise) {
    if (rb_likely(is_checked(address, size, flags)) && rb_likely(rb_now.events < rb_now.next_stop))
        count(self, address, flags, site);
    else
        otherwise(address, site);
}

/* Each kind and size has its own copies, in which those are constants. */
#define ACCESS(name, size, flags)                                                                  \
    static __attribute__((noinline)) void check_##name(uintptr_t address, rb_site site) {          \
        check(address, size, flags, site);                                                         \
    }                                                                                              \
    static __attribute__((noinline)) void name##_in_library(uintptr_t address, uintptr_t caller) { \
        rb_site site = rb_library_site(caller);                                                    \
        if (rb_is_prebuilt(site))                                                                  \
            access_slowly(address, size, flags, site);                                             \
        else                                                                                       \
            access_at(rb_self, address, size, flags, site, check_##name);                          \
    }                                                                                              \
    RB_INLINE void hook_##name(const void *address, uintptr_t caller) {                            \
        struct rb_thread *self = rb_self;                                                          \
        if (rb_unlikely(!self))                                                                    \
            return;                                                                                \
        if (rb_likely(caller < RB_FIRST_LIBRARY_SITE))                                             \
            access_at(self, (uintptr_t)address, size, flags, (rb_site)caller, check_##name);       \
        else                                                                                       \
            name##_in_library((uintptr_t)address, caller);                                         \
    }
#define ACCESSES(size) ACCESS(read##size, size, 0) ACCESS(write##size, size, RB_WRITES)

RB_FOR_EACH_WORD_SIZE(ACCESSES)
ACCESSES(16)

#define ACCESS_HOOKS(prefix, size)                                                                 \
    RB_HOOK(void, prefix##read##size, const void *address) {                                       \
        hook_read##size(address, RB_CALLER_ADDRESS);                                               \
    }                                                                                              \
    RB_HOOK(void, prefix##write##size, void *address) {                                            \
        hook_write##size(address, RB_CALLER_ADDRESS);                                              \
    }

RB_FOR_EACH_ACCESS(ACCESS_HOOKS)

/* ---- A read and then a write of the same bytes, as in x += y ----
 *
 * The plug-in calls the second hook only if the first returns false. A coarse record of the write
 * stands for the read as well, so the first can mostly count both events. The write's site is not
 * known there, and so stays out of the checksum. */

/* The program's own read must not fault with the write counted in one mode and not in the other. */
RB_INLINE void fault_now_if_at_all(uintptr_t address) {
    (void)*(const volatile char *)address;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

RB_INLINE bool has_room_for_both(void) {
    return rb_now.events + 1 < rb_now.next_stop;
}

RB_INLINE void count_both(struct rb_thread *self, uintptr_t address, rb_site site) {
    rb_now.events += 2;
    rb_now.checksum += site;
    rb_note_footprint(self, 2 * address, true);
}

#define UPDATE_HOOKS(size)                                                                         \
    static                                                                                         \
        __attribute__((noinline)) int read_of_update##size(uintptr_t address, uintptr_t caller) {  \
        hook_read##size((void *)address, caller);                                                  \
        return false;                                                                              \
    }                                                                                              \
    static __attribute__((noinline)) int check_update##size(uintptr_t address, uintptr_t caller) { \
        if (!rb_now.is_coarse || !has_room_for_both() || !rb_is_plainly_usable(address, size))     \
            return read_of_update##size(address, caller);                                          \
        rb_site site = rb_site_at(caller);                                                         \
        count_both(rb_self, address, site);                                                        \
        rb_check_access(rb_self, address, size, RB_WRITES, site);                                  \
        return true;                                                                               \
    }                                                                                              \
    RB_HOOK(int, rb_read_to_write##size, uintptr_t address) {                                      \
        struct rb_thread *self = rb_self;                                                          \
        uintptr_t caller = RB_CALLER_ADDRESS;                                                      \
        if (rb_unlikely(!self))                                                                    \
            return true;                                                                           \
        fault_now_if_at_all(address);                                                              \
        if (rb_unlikely(caller >= RB_FIRST_LIBRARY_SITE ||                                         \
                        !is_checked(address, size, RB_WRITES) || !has_room_for_both()))            \
            return check_update##size(address, caller);                                            \
        count_both(self, address, (rb_site)caller);                                                \
        return true;                                                                               \
    }                                                                                              \
    RB_HOOK(void, rb_write_after_read##size, void *address) {                                      \
        hook_write##size(address, RB_CALLER_ADDRESS);                                              \
        rb_now.checksum -= rb_self ? RB_CALLER : 0;                                                \
    }

RB_FOR_EACH_WORD_SIZE(UPDATE_HOOKS)

/* ---- The others ---- */

RB_HOOK(void, read_range, void *address, size_t size) {
    if (rb_self)
        rb_plain_access(rb_self, address, size, 0, RB_CALLER);
}

RB_HOOK(void, write_range, void *address, size_t size) {
    if (rb_self)
        rb_plain_access(rb_self, address, size, RB_WRITES, RB_CALLER);
}

RB_HOOK(void, vptr_read, void **pointer) {
    hook_read8(pointer, RB_CALLER_ADDRESS);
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
