/* Use-after-free, heap overflow and double free. */
#ifndef RB_DETECT_HEAP_CHECK_H
#define RB_DETECT_HEAP_CHECK_H

#include "scheduler/detect/poison.h"

struct rb_finding;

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

/* Code that no hook sees leaves only its mark on the canaries. These end the schedule if it has
 * done so around the bytes that are being freed, or that an opaque call declares. */
void rb_check_canaries(uintptr_t start, size_t size, rb_site site);
void rb_guard_opaque_call(const struct rb_thread *self, unsigned depth);
void rb_check_opaque_call(unsigned depth);

/* As the schedule ends: adds a finding if it has done so around a block that was never freed. */
void rb_check_live_blocks(void);

/* If `address` is on the heap, says where in what block, and who allocated it. */
bool rb_describe_heap(struct rb_finding *finding, uintptr_t address, const char *name);

#endif
