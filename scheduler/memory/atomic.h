/* The path of every atomic, of any size and under either detector: rb_await_atomic, then
 * rb_settle_atomic, and then the caller stores. */
#ifndef RB_MEMORY_ATOMIC_H
#define RB_MEMORY_ATOMIC_H

#include "scheduler/decide/choice.h"
#include "scheduler/decide/spin.h"
#include "scheduler/decide/stale_aim.h"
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

/* A search must try both orders of two seq_cst operations where one limits what a load can miss.
 * So the announced event gets ranges that make them conflict. */
void rb_announce_order(struct rb_thread *self, int order);

/* `order` is the strongest that it may turn out to have. */
RB_INLINE void rb_await_atomic(struct rb_thread *self, enum rb_op op, const volatile void *address,
                               size_t size, int order, uintptr_t caller) {
    rb_announce(self, op, (uintptr_t)address, rb_site_at(caller));
    self->next.size = size;
    if (rb_unlikely(rb_now.keeps_stores))
        rb_announce_order(self, order);
    rb_point(self);
}

struct rb_atomic {
    const void *stored;   /* what it would store, unless it is a load */
    const void *expected; /* of a compare-and-swap */
    int order;
    int failure_order;
    void *found; /* gets what a load or a failing compare-and-swap reads, which may then be old */
    bool is_weak;
    bool is_done;      /* by the program's own instruction; `stored` is then what it replaced */
    bool has_own_hook; /* the detector's, which the caller jumps to afterwards */
};

/* rb_settle_atomic for one that reads the newest store, if any. */
RB_INLINE bool rb_settle_on_newest(struct rb_thread *self, size_t size, struct rb_atomic atomic,
                                   bool keeps_stores) {
    const void *memory = (const void *)self->address;
    bool fails = atomic.expected && (memcmp(memory, atomic.expected, size) != 0 ||
                                     (atomic.is_weak && rb_surprise(self, RB_CHOICE_WEAK_CAS)));
    bool stores = atomic.stored && !fails;
    int order = fails ? atomic.failure_order : atomic.order;
    if (fails)
        rb_event_failed(self);
    else if (stores && memcmp(memory, atomic.stored, size) != 0)
        rb_spin_changed(self);
    if (keeps_stores && stores)
        rb_keep_store(self, size, order, atomic.is_done ? atomic.stored : memory,
                      atomic.is_done ? memory : atomic.stored);
    else if (keeps_stores)
        rb_keep_load(self, size, order);
    if (!atomic.has_own_hook)
        rb_detect_atomic(self, self->object, size, stores ? self->next.op : RB_OP_LOAD, order);
    if (atomic.found && !stores)
        memcpy(atomic.found, memory, size);
    return !fails;
}

bool rb_settle_among_stores(struct rb_thread *self, size_t size, struct rb_atomic atomic);

/* The atomic's turn has come. Returns false if it is a compare-and-swap that fails. */
RB_INLINE bool rb_settle_atomic(struct rb_thread *self, size_t size, struct rb_atomic atomic) {
    bool succeeds = rb_unlikely(rb_now.keeps_stores)
                        ? rb_settle_among_stores(self, size, atomic)
                        : rb_settle_on_newest(self, size, atomic, false);
    if (atomic.found)
        rb_count_load(self);
    return succeeds;
}

/* The whole of a fence between threads. */
void rb_pass_fence(struct rb_thread *self, int order, uintptr_t caller);

/* Says whether the schedule's search is systematic. */
void rb_atomics_begin(bool is_systematic);

#endif
