/* The compiler's hooks for atomics and fences. */
#include "scheduler/memory/atomic.h"
#include "scheduler/detect/builtin/shadow.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/memory/coast.h"

/* Natively every operation is a loop around this one, which is at least as strong as any order. */
#define SWAP_NATIVELY(pointer, old, new) __sync_val_compare_and_swap(pointer, old, new)

/* Counts the commonest load of a spin, with no call. Its first round has left the coarse record
 * that any later one would. */
RB_INLINE bool coasts_unchecked(struct rb_thread *self, uintptr_t address, int order,
                                uintptr_t caller) {
    return rb_now.coasts && rb_now.grade == RB_COARSE &&
           rb_coast_over(self, rb_coast_key(address, order, caller), caller);
}

#define UPDATE_HOOK(bits, name, op, result)                                                        \
    RB_HOOK(atom##bits, atomic##bits##_##name, volatile atom##bits *pointer, atom##bits operand,   \
            int order) {                                                                           \
        struct rb_thread *self = rb_self;                                                          \
        if (self)                                                                                  \
            rb_await_atomic(self, op, pointer, sizeof *pointer, order, RB_CALLER_ADDRESS);         \
        atom##bits old = *pointer, new = (atom##bits)(result);                                     \
        if (self) {                                                                                \
            rb_settle_atomic(self, sizeof new, (struct rb_atomic){&new, .order = order});          \
            *pointer = new;                                                                        \
        } else {                                                                                   \
            for (atom##bits seen;                                                                  \
                 (seen = SWAP_NATIVELY(pointer, old, (atom##bits)(result))) != old;)               \
                old = seen;                                                                        \
        }                                                                                          \
        return old;                                                                                \
    }

/* gcc leaves it to a compare-and-swap to access the expected value, if that `is_programs`. */
#define ATOMIC_HOOKS(bits)                                                                         \
    static __attribute__((noinline)) atom##bits load##bits(                                        \
        struct rb_thread *self, volatile atom##bits *pointer, int order, uintptr_t caller) {       \
        uint64_t key = rb_coast_key((uintptr_t)pointer, order, caller);                            \
        if (rb_now.coasts && rb_coast_over(self, key, caller)) {                                   \
            rb_detect_range(self, (uintptr_t)pointer, sizeof *pointer, RB_ATOMIC,                  \
                            rb_site_at(caller));                                                   \
            return *pointer;                                                                       \
        }                                                                                          \
        rb_await_atomic(self, RB_OP_LOAD, pointer, sizeof *pointer, order, caller);                \
        atom##bits found;                                                                          \
        rb_settle_atomic(self, sizeof found, (struct rb_atomic){.order = order, .found = &found}); \
        if (rb_now.coasts || self->spin.only_loads)                                                \
            rb_coast_learn(self, key);                                                             \
        return found;                                                                              \
    }                                                                                              \
    RB_HOOK(atom##bits, atomic##bits##_load, volatile atom##bits *pointer, int order) {            \
        struct rb_thread *self = rb_self;                                                          \
        if (!self)                                                                                 \
            return (bits) > 64 ? SWAP_NATIVELY(pointer, 0, 0) : *pointer;                          \
        if (coasts_unchecked(self, (uintptr_t)pointer, order, RB_CALLER_ADDRESS))                  \
            return *pointer;                                                                       \
        return load##bits(self, pointer, order, RB_CALLER_ADDRESS);                                \
    }                                                                                              \
    RB_FOR_EACH_UPDATE(UPDATE_HOOK, bits)                                                          \
                                                                                                   \
    static bool swap##bits(volatile atom##bits *pointer, atom##bits *expected, atom##bits desired, \
                           int order, int failure_order, bool weak, bool is_programs,              \
                           uintptr_t caller) {                                                     \
        struct rb_thread *self = rb_self;                                                          \
        atom##bits wanted = *expected;                                                             \
        if (!self)                                                                                 \
            return (*expected = SWAP_NATIVELY(pointer, wanted, desired)) == wanted;                \
        rb_await_atomic(self, RB_OP_UPDATE, pointer, sizeof *pointer, order, caller);              \
        if (is_programs)                                                                           \
            rb_detect_range(self, (uintptr_t)expected, sizeof wanted, 0, self->next.site);         \
        atom##bits found;                                                                          \
        struct rb_atomic swap = {                                                                  \
            &desired, expected, order, failure_order, &found, .is_weak = weak};                    \
        bool succeeds = rb_settle_atomic(self, sizeof wanted, swap);                               \
        if (is_programs && !succeeds)                                                              \
            rb_detect_range(self, (uintptr_t)expected, sizeof wanted, RB_WRITES, self->next.site); \
        if (succeeds)                                                                              \
            *pointer = desired;                                                                    \
        else                                                                                       \
            *expected = found;                                                                     \
        return succeeds;                                                                           \
    }                                                                                              \
    RB_HOOK(int, atomic##bits##_compare_exchange_strong, volatile atom##bits *pointer,             \
            atom##bits *expected, atom##bits desired, int order, int failure_order) {              \
        return swap##bits(pointer, expected, desired, order, failure_order, false, true,           \
                          RB_CALLER_ADDRESS);                                                      \
    }                                                                                              \
    RB_HOOK(int, atomic##bits##_compare_exchange_weak, volatile atom##bits *pointer,               \
            atom##bits *expected, atom##bits desired, int order, int failure_order) {              \
        return swap##bits(pointer, expected, desired, order, failure_order, true, true,            \
                          RB_CALLER_ADDRESS);                                                      \
    }                                                                                              \
    RB_HOOK(atom##bits, atomic##bits##_compare_exchange_val, volatile atom##bits *pointer,         \
            atom##bits expected, atom##bits desired, int order, int failure_order) {               \
        swap##bits(pointer, &expected, desired, order, failure_order, false, false,                \
                   RB_CALLER_ADDRESS);                                                             \
        return expected;                                                                           \
    }

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)
ATOMIC_HOOKS(128)

RB_HOOK(void, atomic_thread_fence, int order) {
    struct rb_thread *self = rb_self;
    if (!self) {
        __sync_synchronize();
        return;
    }
    rb_pass_fence(self, order, RB_CALLER_ADDRESS);
}

/* It orders nothing between threads. */
RB_HOOK(void, atomic_signal_fence, int order RB_UNUSED) {}
