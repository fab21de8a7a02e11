/* The addresses that libracebench keeps for itself. They are the same in every run because
 * programs hash pointers, and cost nothing until they are touched. The low ones lie where
 * ThreadSanitizer allows a program's memory. */
#ifndef RB_BASE_ADDRESSES_H
#define RB_BASE_ADDRESSES_H

#include "scheduler/base/base.h"

#define RB_MIB (UINT64_C(1) << 20)
#define RB_GIB (UINT64_C(1) << 30)
#define RB_TIB (UINT64_C(1) << 40)

/* Kept and shared memory, and the arena: see lifetime.h. */
#define RB_RESERVED_BASE (32 * RB_GIB)
#define RB_RESERVED_SIZE (32 * RB_GIB)
#define RB_SHARED_SIZE (8 * RB_GIB)
#define RB_SHARED_BASE (RB_RESERVED_BASE + RB_RESERVED_SIZE - RB_SHARED_SIZE)

#define RB_SLOTS_BASE (64 * RB_GIB)
#define RB_SLOT_SIZE (32 * RB_MIB)
#define RB_LARGEST_STACK (30 * RB_MIB)
#define RB_SLOTS_END (RB_SLOTS_BASE + RB_MAX_LIVE_THREADS * RB_SLOT_SIZE)

#define RB_DETECTOR_BASE (15 * RB_TIB)
#define RB_SHADOW_CELLS_BASE RB_DETECTOR_BASE
#define RB_HEAP_BASE (16 * RB_TIB)
#define RB_HEAP_SIZE RB_TIB
#define RB_POISON_BASE (17 * RB_TIB)
#define RB_BLOCK_INDEX_BASE (17 * RB_TIB + 128 * RB_GIB)
#define RB_BLOCKS_BASE (17 * RB_TIB + 256 * RB_GIB)
#define RB_SHADOW_INDEX_BASE (18 * RB_TIB)
#define RB_DETECTOR_END (20 * RB_TIB)

/* What the program maps without naming an address. */
#define RB_MAPPINGS_BASE (20 * RB_TIB)
#define RB_MAPPINGS_END (24 * RB_TIB)

/* Linux gives a program no higher ones unless it asks. */
#define RB_USER_ADDRESSES (128 * RB_TIB)

RB_INLINE bool rb_in_heap(uintptr_t address) {
    return address - RB_HEAP_BASE < RB_HEAP_SIZE;
}

#endif
