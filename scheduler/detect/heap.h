/* The program's heap: an allocator at fixed addresses that remembers each block's story. */
#ifndef RB_DETECT_HEAP_H
#define RB_DETECT_HEAP_H

#include "scheduler/core/layout.h"
#include "scheduler/core/thread.h"

/* Who allocates. Each has a part of the heap, so that what one does on some CPU, or in some
 * version, moves no block of another. Hidden code is an opaque call or racebench; its blocks go
 * unchecked. */
enum rb_customer { RB_BY_PROGRAM, RB_BY_LIBRARY, RB_BY_HIDDEN_CODE, RB_CUSTOMERS };
#define RB_HEAP_PART (RB_HEAP_SIZE / 4)

/* When something happened to a block. */
struct rb_deed {
    rb_site site; /* 0: it has not */
    uint32_t event;
    uint32_t thread; /* RB_NONE: before the snapshot */
};

/* Stands just before its block, where it is also the red zone of the one before. */
struct rb_block {
    size_t size;
    struct rb_block *next_freed;
    struct rb_deed allocated;
    struct rb_deed freed;
    uint32_t seal;
    uint8_t size_class;
    uint8_t alignment_class;
    bool is_free;
};

/* Whether the allocator is in use; it is not in a native run. */
extern bool rb_heap_active;

void rb_heap_init(void);

RB_INLINE bool rb_in_heap(uintptr_t address) {
    return address - RB_HEAP_BASE < RB_HEAP_SIZE;
}

/* NULL if there is no room. `alignment` is a power of two. `self` is NULL in hidden code. */
void *rb_heap_allocate(struct rb_thread *self, size_t size, size_t alignment, bool zeroed,
                       rb_site site);
/* The block is live. */
void rb_heap_release(struct rb_thread *self, struct rb_block *block, rb_site site);
/* Changes the size of a live block, if it can do so where it is. */
bool rb_heap_resize(struct rb_block *block, size_t size);

/* The block that starts at `address`, live or free, or NULL. */
struct rb_block *rb_block_at(uintptr_t address);

static inline uintptr_t rb_block_start(const struct rb_block *block) {
    return (uintptr_t)(block + 1);
}

struct rb_deed rb_deed_now(const struct rb_thread *self, rb_site site);

/* What comes next is after the snapshot, and lies on pages of its own. */
void rb_heap_snapshot(void);

/* The memory in use, blocks and poison. It grows at the ends, where fresh memory must be zero. */
enum { RB_HEAP_EXTENTS = 2 * RB_CUSTOMERS };
void rb_heap_extents(struct rb_extent extents[RB_HEAP_EXTENTS]);

#endif
