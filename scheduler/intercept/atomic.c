/* The compiler's hooks for atomics and fences. A load always sees the newest store. */
#include "scheduler/intercept/atomic.h"

#include "scheduler/core/pick.h"
#include "scheduler/detect/access.h"
#include "scheduler/detect/order.h"
#include "scheduler/intercept/intercept.h"

/* `op` is what the event turned out to do. An acquire counts before the access, so that it orders
 * the access itself, and a release after it. */
static void account(struct rb_thread *self, enum rb_op op, int order, bool changes) {
    unsigned flags = op == RB_OP_LOAD ? RB_ATOMIC : RB_ATOMIC | RB_WRITES;
    if (op != RB_OP_STORE)
        rb_order_load(self, self->object, order);
    rb_detect(self, self->address, self->next.size, flags, self->next.site);
    if (op == RB_OP_STORE)
        rb_order_store(self, self->object, order);
    else if (op == RB_OP_UPDATE)
        rb_order_update(self, self->object, order);
    if (changes)
        rb_spin_changed(self);
}

/* Natively every operation is a loop around this one, which is at least as strong as any order. */
#define SWAP_NATIVELY(pointer, old, new) __sync_val_compare_and_swap(pointer, old, new)

#define UPDATE_HOOK(bits, name, op, result)                                                        \
    RB_HOOK(atom##bits, atomic##bits##_##name, volatile atom##bits *pointer, atom##bits operand,   \
            int order) {                                                                           \
        struct rb_thread *self = rb_self;                                                          \
        if (self)                                                                                  \
            rb_await_atomic(self, op, pointer, sizeof *pointer, RB_CALLER_ADDRESS);                \
        atom##bits old = *pointer;                                                                 \
        if (self) {                                                                                \
            account(self, op, order, (atom##bits)(result) != old);                                 \
            *pointer = (atom##bits)(result);                                                       \
        } else {                                                                                   \
            for (atom##bits seen;                                                                  \
                 (seen = SWAP_NATIVELY(pointer, old, (atom##bits)(result))) != old;)               \
                old = seen;                                                                        \
        }                                                                                          \
        return old;                                                                                \
    }

#define ATOMIC_HOOKS(bits)                                                                         \
    RB_HOOK(atom##bits, atomic##bits##_load, volatile atom##bits *pointer, int order) {            \
        struct rb_thread *self = rb_self;                                                          \
        if (!self)                                                                                 \
            return (bits) > 64 ? SWAP_NATIVELY(pointer, 0, 0) : *pointer;                          \
        if (self->spin.free_repeats && rb_spin_again(self, (uintptr_t)pointer, RB_CALLER_ADDRESS)) \
            return *pointer;                                                                       \
        rb_await_atomic(self, RB_OP_LOAD, pointer, sizeof *pointer, RB_CALLER_ADDRESS);            \
        account(self, RB_OP_LOAD, order, false);                                                   \
        return *pointer;                                                                           \
    }                                                                                              \
    RB_FOR_EACH_UPDATE(UPDATE_HOOK, bits)                                                          \
                                                                                                   \
    static bool swap##bits(volatile atom##bits *pointer, atom##bits *expected, atom##bits desired, \
                           int order, int failure_order, bool weak, uintptr_t caller) {            \
        struct rb_thread *self = rb_self;                                                          \
        atom##bits wanted = *expected;                                                             \
        if (!self)                                                                                 \
            return (*expected = SWAP_NATIVELY(pointer, wanted, desired)) == wanted;                \
        rb_await_atomic(self, RB_OP_UPDATE, pointer, sizeof *pointer, caller);                     \
        if (*pointer != wanted || (weak && rb_surprise(self, RB_CHOICE_WEAK_CAS))) {               \
            rb_event_failed(self);                                                                 \
            account(self, RB_OP_LOAD, failure_order, false);                                       \
            *expected = *pointer;                                                                  \
            return false;                                                                          \
        }                                                                                          \
        account(self, RB_OP_UPDATE, order, desired != wanted);                                     \
        *pointer = desired;                                                                        \
        return true;                                                                               \
    }                                                                                              \
    RB_HOOK(int, atomic##bits##_compare_exchange_strong, volatile atom##bits *pointer,             \
            atom##bits *expected, atom##bits desired, int order, int failure_order) {              \
        return swap##bits(pointer, expected, desired, order, failure_order, false,                 \
                          RB_CALLER_ADDRESS);                                                      \
    }                                                                                              \
    RB_HOOK(int, atomic##bits##_compare_exchange_weak, volatile atom##bits *pointer,               \
            atom##bits *expected, atom##bits desired, int order, int failure_order) {              \
        return swap##bits(pointer, expected, desired, order, failure_order, true,                  \
                          RB_CALLER_ADDRESS);                                                      \
    }                                                                                              \
    RB_HOOK(atom##bits, atomic##bits##_compare_exchange_val, volatile atom##bits *pointer,         \
            atom##bits expected, atom##bits desired, int order, int failure_order) {               \
        swap##bits(pointer, &expected, desired, order, failure_order, false, RB_CALLER_ADDRESS);   \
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
    rb_step(self, RB_OP_FENCE, 0, RB_CALLER);
    rb_order_fence(self, order);
}

/* It orders nothing between threads. */
RB_HOOK(void, atomic_signal_fence, int order) {
    (void)order;
}
