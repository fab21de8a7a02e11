/* Use-after-free, heap overflow and double free. A byte of poison stands for 8 bytes of heap. */
#ifndef RB_DETECT_HEAP_CHECK_H
#define RB_DETECT_HEAP_CHECK_H

#include "scheduler/core/step.h"
#include "scheduler/detect/heap.h"
#include "scheduler/detect/shadow.h"

struct rb_finding;

/* 1 to 7 mean that only so many bytes may be used. */
enum rb_poison {
    RB_POISON_NONE = 0,
    RB_POISON_RED_ZONE = 0xfa,
    RB_POISON_BLOCK_START = 0xfb, /* the end of a red zone */
    RB_POISON_FREED = 0xfd
};

RB_INLINE uint8_t *rb_poison_of(uintptr_t address) {
    return (uint8_t *)(RB_POISON_BASE + (address - RB_HEAP_BASE) / RB_GRANULE);
}

/* `start` is aligned to 8 bytes, and `size` is rounded up to them. */
static inline void rb_poison(uintptr_t start, size_t size, enum rb_poison poison) {
    rb_now.recent_after = rb_now.last_poisoning = rb_now.events;
    memset(rb_poison_of(start), poison, (size + RB_GRANULE - 1) / RB_GRANULE);
}

/* Makes a red zone of the bytes from `size` to `capacity`. */
void rb_poison_tail(uintptr_t start, size_t size, size_t capacity);

/* Ends the schedule with a finding unless the running event may touch all these bytes. `verb` says
 * how it does: "reads", "locks a mutex of". */
void rb_check_heap_range(struct rb_thread *self, uintptr_t address, size_t size, const char *verb);

/* Whether an access of at most 8 bytes may be one that rb_check_heap_range would report. */
RB_INLINE bool rb_heap_suspects(uintptr_t address, size_t size) {
    if (!rb_in_heap(address))
        return false;
    uint8_t poison = *rb_poison_of(address);
    size_t end = address % RB_GRANULE + size;
    return end > RB_GRANULE || (poison && (poison >= RB_GRANULE || end > poison));
}

/* The live block at `address`, which is about to be freed; or a finding. */
struct rb_block *rb_check_free(uintptr_t address, rb_site site);
__attribute__((noreturn)) void rb_report_double_free(struct rb_thread *self, uintptr_t address,
                                                     size_t size, rb_site site);

/* If `address` is on the heap, says where in what block, and who allocated it. */
bool rb_describe_heap(struct rb_finding *finding, uintptr_t address, const char *name);

#endif
