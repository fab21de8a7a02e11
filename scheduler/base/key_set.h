/* A set of nonzero 64-bit hashes in memory that the caller supplies. */
#ifndef RB_BASE_KEY_SET_H
#define RB_BASE_KEY_SET_H

#include "scheduler/base/base.h"

/* The slot that holds `key`, or else the empty one where it belongs. `capacity` is a power of two,
 * and the caller leaves some slots empty. */
static inline uint64_t *rb_key_slot(uint64_t *slots, size_t capacity, uint64_t key) {
    size_t i = (key >> 24) & (capacity - 1);
    while (slots[i] && slots[i] != key)
        i = (i + 1) & (capacity - 1);
    return &slots[i];
}

#endif
