/* Arrays that grow within one schedule's memory. */
#ifndef RB_VECTOR_H
#define RB_VECTOR_H

#include <racebench/strategy.h>

typedef void *rb_allocator(size_t size);

/* Returns `items`, or a copy of it with room for `count` items of `size` bytes, and updates
 * `capacity`. New items are zero. */
static inline void *rb_grow_array(rb_allocator *allocate, void *items, uint32_t *capacity,
                                  uint32_t count, size_t size) {
    if (count <= *capacity)
        return items;
    uint32_t larger = count < 4 ? 8 : 2 * count;
    void *copy = allocate(larger * size);
    if (items)
        __builtin_memcpy(copy, items, *capacity * size);
    *capacity = larger;
    return copy;
}

#endif
