/* The latest atomic stores of a schedule, each with the value that it replaced. */
#ifndef RB_DETECT_BUILTIN_STORES_H
#define RB_DETECT_BUILTIN_STORES_H

#include "scheduler/core/thread.h"

enum { RB_LARGEST_KEPT = 16, RB_MAX_WITNESSES = 6 };

struct rb_witness {
    uint32_t thread;
    uint32_t event;
};

struct rb_store {
    uintptr_t address; /* 0: no load may miss it any more */
    uint64_t time;
    __uint128_t old, new;
    struct rb_vclock old_released;
    struct rb_witness old_store; /* its event is 0 if no atomic put `old` there */
    uint32_t previous;           /* the number of the object's store before */
    uint32_t seq_cst_event;      /* the first such to have made it or read it, or 0 */
    uint8_t misses;
    uint8_t witness_count;
    /* The store itself, and then each other thread's first load of it. */
    struct rb_witness witnesses[RB_MAX_WITNESSES];
};

/* The store with this number, if it is still kept, has not settled, and left `value`; or NULL. A
 * plain write, or one that no hook saw, so ends an object's history. */
struct rb_store *rb_unsettled_store(uint32_t number, __uint128_t value);

/* The running load has read it. */
void rb_witness_store(struct rb_store *store, const struct rb_thread *self, int order);

/* Whether atomics of different places or sizes have touched these bytes. */
bool rb_has_mixed_sizes(uintptr_t address, size_t size);

/* Gives the object what it had released after the thread's last store to it, if that is kept. */
void rb_resume_release_sequence(const struct rb_thread *self, struct rb_object *object);

/* The memory is new. */
void rb_forget_stores(uintptr_t address, size_t size);

/* `size` is at most RB_LARGEST_KEPT. */
RB_INLINE __uint128_t rb_value_at(const void *memory, size_t size) {
    if (size == sizeof(uint32_t) || size == sizeof(uint64_t))
        return size == sizeof(uint32_t) ? *(const uint32_t *)memory : *(const uint64_t *)memory;
    __uint128_t value = 0;
    memcpy(&value, memory, size);
    return value;
}

#endif
