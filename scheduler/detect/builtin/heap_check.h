/* Use-after-free, heap overflow and double free, and the use of a stack that is gone. */
#ifndef RB_DETECT_BUILTIN_HEAP_CHECK_H
#define RB_DETECT_BUILTIN_HEAP_CHECK_H

#include "scheduler/detect/builtin/heap.h"
#include "scheduler/detect/builtin/poison.h"
#include "scheduler/detect/builtin/quick_check.h"

/* Whether it is on a stack, and not in the running thread's own live frames. */
RB_INLINE bool rb_may_be_gone(uintptr_t address) {
    return address - RB_SLOTS_BASE < RB_SLOTS_END - RB_SLOTS_BASE &&
           (address < rb_stack_pointer() || (address ^ rb_stack_pointer()) >= RB_SLOT_SIZE);
}

/* rb_check_usable, for an address in a thread's slot. */
void rb_check_stack(struct rb_thread *self, uintptr_t address, size_t size, const char *verb);

/* Whether rb_check_usable can be spared for these bytes, of which there are at most 8. */
RB_INLINE bool rb_is_plainly_usable(uintptr_t address, size_t size) {
    if (!rb_in_heap(address))
        return !rb_may_be_gone(address);
    uint8_t poison = *rb_poison_of(address);
    size_t end = address % RB_GRANULE + size;
    return end <= RB_GRANULE && (!poison || (poison < RB_GRANULE && end <= poison));
}

/* rb_detect_range for at most 8 bytes, with the commonest cases in line. */
RB_INLINE void rb_detect(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                         rb_site site) {
    if (rb_likely(rb_is_plainly_usable(address, size)))
        rb_check_access(self, address, size, flags, site);
    else
        rb_detect_range(self, address, size, flags, site);
}

/* The live block at `address`, which is about to be freed; or a finding. */
struct rb_block *rb_check_free(uintptr_t address, rb_site site);
__attribute__((noreturn)) void rb_report_double_free(struct rb_thread *self, uintptr_t address,
                                                     size_t size, rb_site site);

/* Ends the schedule if unseen code has written on the canaries around what is being freed. */
void rb_check_canaries(uintptr_t start, size_t size, rb_site site);

/* A block, or a piece that a pool has cut from one. */
struct rb_piece {
    uintptr_t start;
    size_t size;
    const struct rb_block *block; /* NULL if none starts there */
};

/* The piece that holds `address`, or the nearest one if that is in a red zone. */
struct rb_piece rb_piece_near(uintptr_t address);

/* With a comma between thousands, whatever the program's locale. */
struct rb_digits {
    char text[32];
} rb_grouped(size_t number);

#endif
