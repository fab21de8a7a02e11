/* The compiler's hooks for plain accesses and calls. */
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/memory/calls.h"

/* ---- Reads and writes ----
 *
 * The hook itself only counts an access that has been checked already, and so saves no registers.
 * For any other it jumps to one of these. */

static __attribute__((noinline)) void access_slowly(uintptr_t address, size_t size, unsigned flags,
                                                    uintptr_t caller) {
    struct rb_thread *self = rb_self;
    if (!self)
        return;
    rb_site site = rb_site_at(caller);
    rb_access_event(self, flags & RB_WRITES ? RB_OP_WRITE : RB_OP_READ, address, size, site);
    if (size > RB_GRANULE)
        rb_detect_range(self, address, size, flags, site);
    else
        rb_detect(self, address, size, flags, site);
}

static __attribute__((noinline)) void check_slowly(uintptr_t address, size_t size, unsigned flags,
                                                   uintptr_t caller) {
    rb_check_small_range(rb_self, address, size, flags, rb_site_at(caller));
}

/* A coarse schedule has no racy site, and so need not work out this one. */
RB_INLINE void access_coarsely(uintptr_t address, size_t size, unsigned flags, uintptr_t caller) {
    if (rb_unlikely(size > RB_GRANULE || !rb_is_plainly_usable(address, size))) {
        access_slowly(address, size, flags, caller);
        return;
    }
    rb_count_access(address, flags & RB_WRITES, caller);
    if (rb_unlikely(!rb_replace_entry(
            rb_self, address, size, flags,
            rb_coarse_access(rb_aligned_bytes(address, size), flags | RB_COARSE))))
        check_slowly(address, size, flags, caller);
}

RB_INLINE void access_by_site(uintptr_t address, size_t size, unsigned flags, uintptr_t caller) {
    rb_site site = rb_site_at(caller);
    if (rb_unlikely(size > RB_GRANULE || rb_site_races(site))) {
        access_slowly(address, size, flags, caller);
        return;
    }
    rb_count_access(address, flags & RB_WRITES, site);
    if (!rb_is_checked(address, size, flags, site))
        rb_detect(rb_self, address, size, flags, site);
}

/* Never in a schedule of another grade. */
RB_INLINE bool is_checked(uintptr_t address, size_t size, unsigned flags) {
    union rb_cell *cell = size <= RB_GRANULE ? rb_quick_cell(address, size) : NULL;
    return cell && rb_is_checked_coarsely(cell, rb_aligned_bytes(address, size), flags | RB_COARSE);
}

/* Each kind and size has its own copies, in which those are constants. */
#define ACCESS(name, size, flags)                                                                  \
    static __attribute__((noinline)) void name##_coarsely(uintptr_t address, uintptr_t caller) {   \
        access_coarsely(address, size, flags, caller);                                             \
    }                                                                                              \
    static __attribute__((noinline)) void name##_by_site(uintptr_t address, uintptr_t caller) {    \
        access_by_site(address, size, flags, caller);                                              \
    }                                                                                              \
    RB_INLINE void hook_##name(uintptr_t address, uintptr_t caller) {                              \
        if (rb_unlikely(rb_now.events >= rb_next_stop))                                            \
            access_slowly(address, size, flags, caller);                                           \
        else if (rb_likely(is_checked(address, size, flags)))                                      \
            rb_count_access(address, (flags)&RB_WRITES, caller);                                   \
        else if (rb_now.grade == RB_COARSE)                                                        \
            name##_coarsely(address, caller);                                                      \
        else                                                                                       \
            name##_by_site(address, caller);                                                       \
    }
#define ACCESSES(size) ACCESS(read##size, size, 0) ACCESS(write##size, size, RB_WRITES)

RB_FOR_EACH_WORD_SIZE(ACCESSES)
ACCESSES(16)

#define ACCESS_HOOKS(prefix, size)                                                                 \
    RB_HOOK(void, prefix##read##size, uintptr_t address) {                                         \
        hook_read##size(address, RB_CALLER_ADDRESS);                                               \
    }                                                                                              \
    RB_HOOK(void, prefix##write##size, uintptr_t address) {                                        \
        hook_write##size(address, RB_CALLER_ADDRESS);                                              \
    }

RB_FOR_EACH_ACCESS(ACCESS_HOOKS)

/* ---- A read and then a write of the same bytes, as in x += y ----
 *
 * The plug-in calls the second hook only if the first returns false. A coarse record of the write
 * stands for the read as well, so the first can mostly count both events. The write's site is not
 * known there, and so stays out of the checksum. */

/* Otherwise the program's own read could fault with the write counted in one mode only. */
RB_INLINE void fault_now_if_at_all(uintptr_t address) {
    (void)*(const volatile char *)address;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

RB_INLINE bool has_room_for_both(void) {
    return rb_now.events + 1 < rb_next_stop;
}

RB_INLINE void count_read_early(uintptr_t address) {
    rb_now.events++;
    rb_note_footprint(address, false);
}

#define UPDATE_HOOKS(size)                                                                         \
    static __attribute__((noinline)) int update##size(uintptr_t address, uintptr_t caller) {       \
        if (rb_now.grade != RB_COARSE || !has_room_for_both() ||                                   \
            !rb_is_plainly_usable(address, size)) {                                                \
            hook_read##size(address, caller);                                                      \
            return false;                                                                          \
        }                                                                                          \
        count_read_early(address);                                                                 \
        access_coarsely(address, size, RB_WRITES, caller);                                         \
        return true;                                                                               \
    }                                                                                              \
    RB_HOOK(int, rb_read_to_write##size, uintptr_t address) {                                      \
        fault_now_if_at_all(address);                                                              \
        if (rb_unlikely(!has_room_for_both() || !is_checked(address, size, RB_WRITES)))            \
            return update##size(address, RB_CALLER_ADDRESS);                                       \
        count_read_early(address);                                                                 \
        rb_count_access(address, true, RB_CALLER_ADDRESS);                                         \
        return true;                                                                               \
    }                                                                                              \
    RB_HOOK(void, rb_write_after_read##size, uintptr_t address) {                                  \
        hook_write##size(address, RB_CALLER_ADDRESS);                                              \
        if (rb_self)                                                                               \
            rb_now.checksum -= rb_checksum_of(RB_CALLER_ADDRESS);                                  \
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
    hook_read8((uintptr_t)pointer, RB_CALLER_ADDRESS);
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
