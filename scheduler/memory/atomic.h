/* The path of every atomic, of any size and under either detector: rb_await_atomic, then
 * rb_settle_atomic, and then the caller stores. A load always sees the newest store. */
#ifndef RB_MEMORY_ATOMIC_H
#define RB_MEMORY_ATOMIC_H

#include "scheduler/decide/choice.h"
#include "scheduler/decide/spin.h"
#include "scheduler/detect/detector.h"
#include "scheduler/step/step.h"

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

struct rb_atomic {
    const void *stored;   /* what it would store, unless it is a load */
    const void *expected; /* of a compare-and-swap */
    int order;
    int failure_order;
    bool is_weak;
    bool has_own_hook; /* the detector's, which the caller jumps to afterwards */
};

/* The atomic's turn has come. Returns false if it is a compare-and-swap that fails. */
RB_INLINE bool rb_settle_atomic(struct rb_thread *self, size_t size, struct rb_atomic atomic) {
    const void *memory = (const void *)self->address;
    bool fails = atomic.expected && (memcmp(memory, atomic.expected, size) != 0 ||
                                     (atomic.is_weak && rb_surprise(self, RB_CHOICE_WEAK_CAS)));
    if (fails)
        rb_event_failed(self);
    else if (atomic.stored && memcmp(memory, atomic.stored, size) != 0)
        rb_spin_changed(self);
    if (!atomic.has_own_hook)
        rb_detect_atomic(self, self->object, size, fails ? RB_OP_LOAD : self->next.op,
                         fails ? atomic.failure_order : atomic.order);
    return !fails;
}

#endif
