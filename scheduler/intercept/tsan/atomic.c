/* The compiler's hooks for atomics and fences: the events of builtin/atomic.c, and then
 * ThreadSanitizer's own hook, which does the operation. */
#include "scheduler/memory/atomic.h"
#include "scheduler/base/channel.h"
#include "scheduler/detect/tsan/interface.h"
#include "scheduler/intercept/intercept.h"

static void await_turn(enum rb_op op, const volatile void *address, size_t size, uintptr_t caller) {
    rb_await_atomic(rb_self, op, address, size, __ATOMIC_SEQ_CST, caller);
    rb_remember_access(rb_self, (uintptr_t)address, size, rb_self->next.site);
}

#define UPDATE_HOOK(bits, name, op, result)                                                        \
    RB_WRAP_HOOK(atom##bits, atomic##bits##_##name, volatile atom##bits *pointer,                  \
                 atom##bits operand, int order) {                                                  \
        if (rb_self) {                                                                             \
            await_turn(op, pointer, sizeof *pointer, RB_CALLER_ADDRESS);                           \
            atom##bits old RB_UNUSED = *pointer, new = (atom##bits)(result);                       \
            rb_settle_atomic(rb_self, sizeof new, (struct rb_atomic){&new, .has_own_hook = true}); \
        }                                                                                          \
        RB_JUMP real_atomic##bits##_##name(pointer, operand, order);                               \
    }

/* clang turns every compare-and-swap into this one, the weak ones too. */
#define ATOMIC_HOOKS(bits)                                                                         \
    RB_WRAP_HOOK(atom##bits, atomic##bits##_load, volatile atom##bits *pointer, int order) {       \
        if (rb_self)                                                                               \
            await_turn(RB_OP_LOAD, pointer, sizeof *pointer, RB_CALLER_ADDRESS);                   \
        if (rb_self && order != __ATOMIC_SEQ_CST)                                                  \
            rb_assume_newest_stores();                                                             \
        RB_JUMP real_atomic##bits##_load(pointer, order);                                          \
    }                                                                                              \
    RB_FOR_EACH_UPDATE(UPDATE_HOOK, bits)                                                          \
    RB_WRAP_HOOK(atom##bits, atomic##bits##_compare_exchange_val, volatile atom##bits *pointer,    \
                 atom##bits expected, atom##bits desired, int order, int failure_order) {          \
        if (rb_self) {                                                                             \
            await_turn(RB_OP_UPDATE, pointer, sizeof *pointer, RB_CALLER_ADDRESS);                 \
            rb_settle_atomic(rb_self, sizeof desired,                                              \
                             (struct rb_atomic){&desired, &expected, .has_own_hook = true});       \
        }                                                                                          \
        RB_JUMP real_atomic##bits##_compare_exchange_val(pointer, expected, desired, order,        \
                                                         failure_order);                           \
    }

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)
ATOMIC_HOOKS(128)

RB_WRAP_HOOK(void, atomic_thread_fence, int order) {
    if (rb_self)
        rb_step(rb_self, RB_OP_FENCE, 0, RB_CALLER);
    RB_JUMP real_atomic_thread_fence(order);
}
