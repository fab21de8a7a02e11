/* What the hooks for atomics share with those of the ThreadSanitizer flavour. */
#ifndef RB_INTERCEPT_ATOMIC_H
#define RB_INTERCEPT_ATOMIC_H

#include "scheduler/core/step.h"

typedef uint8_t atom8;
typedef uint16_t atom16;
typedef uint32_t atom32;
typedef uint64_t atom64;
typedef __uint128_t atom128;

/* The operations that write whatever they find: each one's name, its op, and what it stores. */
#define RB_FOR_EACH_UPDATE(HOOK, bits)                                                             \
    HOOK(bits, store, RB_OP_STORE, operand)                                                        \
    HOOK(bits, exchange, RB_OP_UPDATE, operand)                                                    \
    HOOK(bits, fetch_add, RB_OP_UPDATE, old + operand)                                             \
    HOOK(bits, fetch_sub, RB_OP_UPDATE, old - operand)                                             \
    HOOK(bits, fetch_and, RB_OP_UPDATE, (old & operand))                                           \
    HOOK(bits, fetch_or, RB_OP_UPDATE, old | operand)                                              \
    HOOK(bits, fetch_xor, RB_OP_UPDATE, old ^ operand)                                             \
    HOOK(bits, fetch_nand, RB_OP_UPDATE, ~(old & operand))

static inline void rb_await_atomic(struct rb_thread *self, enum rb_op op,
                                   const volatile void *address, size_t size, uintptr_t caller) {
    rb_announce(self, op, (uintptr_t)address, rb_site_at(caller));
    self->next.size = size;
    rb_point(self);
}

#endif
