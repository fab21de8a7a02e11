/* The library's own memory for one schedule. The program's heap never sees it. */
#ifndef RB_CORE_ARENA_H
#define RB_CORE_ARENA_H

#include "scheduler/core/base.h"

void rb_arena_init(void);

/* Zeroed and aligned to 16 bytes. It lasts until the schedule ends. */
void *rb_allocate(size_t size);

/* For arrays that grow: `size` is a power of two, at least 16, and the memory is not zeroed. */
void *rb_borrow(size_t size);
void rb_give_back(void *memory, size_t size);

/* Returns `items` or a copy of it, with room for one item after the first `count`. */
void *rb_grow(void *items, size_t count, size_t item_size);

/* Ends the life of everything allocated. */
void rb_arena_forget(void);

#endif
