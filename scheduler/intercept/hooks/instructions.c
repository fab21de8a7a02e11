/* The hooks that the clang plug-in and the shims call, for what ThreadSanitizer has none. */
#include "scheduler/intercept/intercept.h"
#include "scheduler/memory/atomic.h"

/* A masked access. Each run of lanes whose bits are set is one event. */
RB_HOOK(void, rb_lanes, const char *start, size_t lane_size, uint64_t lanes, int writes) {
    while (lanes) {
        uint64_t later = lanes & (lanes + (lanes & -lanes));
        rb_access_for(RB_CALLER_ADDRESS, start + lane_size * (size_t)__builtin_ctzl(lanes),
                      lane_size * (size_t)__builtin_popcountl(lanes ^ later),
                      writes ? RB_WRITES : 0);
        lanes = later;
    }
}

/* Whether the weak compare-and-swap that comes next is to fail for no reason. */
RB_HOOK(int, rb_weak_swap_fails, void) {
    return rb_self && rb_surprise(rb_self, RB_CHOICE_WEAK_CAS);
}

/* ---- Atomics that the program's own instruction carries out ----
 *
 * Code that has them in assembly reads and writes the same words as volatile, and counts on x86 for
 * the order. So a volatile access there is atomic too, once assembly has used those very bytes. */

enum { WORD = 8, VOLATILE_SHIFT = 32 };

/* Its note has a bit for each byte that assembly has used, and above those, for each that a
 * volatile access has. */
static struct rb_object *word_of(const void *address) {
    return rb_side_object(RB_SIDE_ASSEMBLY, (uintptr_t)address / WORD);
}

static uint64_t bytes_of(const void *address, size_t size) {
    return ((UINT64_C(1) << size) - 1) << (uintptr_t)address % WORD;
}

static _Thread_local atom128 before_update;

RB_HOOK(void, rb_update_begin, void *address, size_t size) {
    if (!rb_self) {
        rb_hidden_release(address);
        return;
    }
    rb_await_atomic(rb_self, RB_OP_UPDATE, address, size, __ATOMIC_SEQ_CST, RB_CALLER_ADDRESS);
    memcpy(&before_update, address, size);
}

RB_HOOK(void, rb_update_end, void *address, size_t size, int order, int is_assembly) {
    struct rb_thread *self = rb_self;
    if (!self) {
        rb_hidden_acquire(address);
        return;
    }
    struct rb_object *word = is_assembly ? word_of(address) : NULL;
    if (word) {
        uint64_t bytes = bytes_of(address, size);
        if (bytes & ~word->note & word->note >> VOLATILE_SHIFT)
            rb_forget_accesses((uintptr_t)address, size);
        word->note |= bytes;
        rb_acquire(self, word);
    }
    rb_settle_atomic(self, size,
                     (struct rb_atomic){&before_update, .order = order, .is_done = true});
    if (word) {
        rb_release(self, word);
        rb_settle_stores();
    }
}

RB_HOOK(void, rb_volatile, void *address, size_t size, int writes) {
    struct rb_thread *self = rb_self;
    unsigned flags = writes ? RB_WRITES : 0;
    if (!self) {
        (writes ? rb_hidden_release : rb_hidden_acquire)(address);
        return;
    }
    struct rb_object *word = word_of(address);
    uint64_t bytes = bytes_of(address, size);
    if (word->note & bytes)
        rb_await_atomic(self, writes ? RB_OP_STORE : RB_OP_LOAD, address, size, __ATOMIC_SEQ_CST,
                        RB_CALLER_ADDRESS);
    else
        rb_access_event(self, writes ? RB_OP_WRITE : RB_OP_READ, (uintptr_t)address, size,
                        RB_CALLER);
    /* Another thread may have run meanwhile. */
    bool is_atomic = word->note & bytes;
    word->note |= bytes << VOLATILE_SHIFT;
    if (is_atomic && !writes)
        rb_acquire(self, word);
    rb_detect_range(self, (uintptr_t)address, size, is_atomic ? flags | RB_ATOMIC : flags,
                    RB_CALLER);
    if (is_atomic && writes) {
        rb_release(self, word);
        rb_settle_stores();
        rb_spin_changed(self);
    }
}

/* For atomics that stand in for assembly, whose callers count on x86 for the order. */
RB_HOOK(void, rb_see_all_stores, void) {
    if (rb_self)
        rb_settle_stores();
}
