#include "scheduler/core/arena.h"

#include "scheduler/core/layout.h"
#include "scheduler/core/system.h"
#include "scheduler/report/channel.h"

#define ARENA_SIZE (16 * RB_GIB)

static struct {
    char *base;
    size_t used;
    void *spare[36]; /* by the logarithm of the size; each holds the address of the next */
} arena;

void rb_arena_init(void) {
    arena.base = rb_reserve(ARENA_SIZE, false);
}

static void *take(size_t size) {
    if (size > ARENA_SIZE - arena.used)
        rb_refuse("a schedule needs more than the limit of %d GiB for racebench's own records",
                  (int)(ARENA_SIZE / RB_GIB));
    void *memory = arena.base + arena.used;
    arena.used += rb_round_up(size, 16);
    return memory;
}

void *rb_allocate(size_t size) {
    return memset(take(size), 0, size);
}

void *rb_borrow(size_t size) {
    void **spare = &arena.spare[__builtin_ctzl(size)];
    void *memory = *spare;
    if (!memory)
        return take(size);
    *spare = *(void **)memory;
    return memory;
}

void rb_give_back(void *memory, size_t size) {
    void **spare = &arena.spare[__builtin_ctzl(size)];
    *(void **)memory = *spare;
    *spare = memory;
}

void *rb_grow(void *items, size_t count, size_t item_size) {
    enum { FIRST_CAPACITY = 4 };
    if (count == 0)
        return take(FIRST_CAPACITY * item_size);
    bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    return full ? memcpy(take(2 * count * item_size), items, count * item_size) : items;
}

void rb_arena_forget(void) {
    arena.used = 0;
    memset(arena.spare, 0, sizeof arena.spare);
}
