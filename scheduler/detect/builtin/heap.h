/* The program's heap: an allocator at fixed addresses that remembers each block's story. Its
 * records lie far from the blocks, where no overrun can reach them. */
#ifndef RB_DETECT_BUILTIN_HEAP_H
#define RB_DETECT_BUILTIN_HEAP_H

#include "scheduler/base/addresses.h"
#include "scheduler/core/thread.h"

/* Who allocates. Each has a part of the heap, so that what one does on some CPU, or in some
 * version, moves no block of another. Hidden code is an opaque call or racebench; its blocks go
 * unchecked. */
enum rb_heap_part { RB_BY_PROGRAM, RB_BY_LIBRARY, RB_BY_HIDDEN_CODE, RB_HEAP_PARTS };
#define RB_HEAP_PART_SIZE (RB_HEAP_SIZE / 4)

/* When something happened to a block. */
struct rb_heap_event {
    rb_site site; /* 0: it has not */
    uint32_t event;
    uint32_t thread; /* RB_NONE: before the snapshot */
};

/* The record of a block. Its place and capacity never change, though it may be used many times. */
struct rb_block {
    uintptr_t start;
    size_t size;
    struct rb_block *next_freed;
    struct rb_heap_event allocated;
    struct rb_heap_event freed;
    uint8_t size_class;
    uint8_t alignment_class;
    bool is_free;
};

void rb_heap_init(void);

/* NULL if there is no room. `alignment` is a power of two. `self` is NULL in hidden code. */
void *rb_heap_allocate(struct rb_thread *self, size_t size, size_t alignment, bool zeroed,
                       rb_site site);
/* The block is live. */
void rb_heap_release(struct rb_thread *self, struct rb_block *block, rb_site site);
/* Changes the size of a live block, if it can do so where it is. */
bool rb_heap_resize(struct rb_block *block, size_t size);

/* The block that starts at `address`, live or free, or NULL. */
struct rb_block *rb_block_at(uintptr_t address);

/* The block to which `address` belongs, in it or in its red zones. NULL if its part has none. */
const struct rb_block *rb_block_near(uintptr_t address);

/* A part's blocks, live and free, in the order of their addresses. */
struct rb_blocks {
    struct rb_block *first;
    struct rb_block *first_new; /* since the snapshot */
    struct rb_block *end;
};
struct rb_blocks rb_blocks_of(enum rb_heap_part part);

/* Zeroes what an overrun may have left beyond the last blocks. */
void rb_heap_wipe_unused(void);

struct rb_heap_event rb_heap_event_now(const struct rb_thread *self, rb_site site);

/* What comes next is after the snapshot, and lies on pages of its own. */
void rb_heap_snapshot(void);

#endif
