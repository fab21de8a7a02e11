/* How long the library's state lives. None of it is on the program's heap.
 *
 * Anything static or global is *restored*: under either isolation, each schedule finds it as the
 * snapshot left it, with no code to reset it. Choose this unless one of the others is needed. Only
 * the file that defines a global writes it, unless its declaration names another. */
#ifndef RB_BASE_LIFETIME_H
#define RB_BASE_LIFETIME_H

#include "scheduler/base/base.h"

/* For a restored variable of some hundred bytes or more that few schedules write. It lies apart, so
 * that the small ones, which every schedule writes, make few pages to copy back. */
#define RB_TABLE __attribute__((section(".bss.rb_tables")))

/* *Kept* memory is the process's own, and a restore leaves it alone. It holds what undoes a
 * schedule, and large tables whose counts are restored. It starts as zeros. Reserve it before the
 * snapshot, or once in a process. */
void *rb_reserve_kept(size_t size);

/* *Shared* memory is common to the supervisor, its schedules and their children. It holds the
 * request, the replies and what a block learns. It starts as zeros. Reserve it before the snapshot,
 * and always in the same order, so that a program which a child executes finds each part again. */
void *rb_reserve_shared(size_t size);

/* Puts it in that file. Without one, no program that is executed can share it. */
void rb_share_through(int fd);

/* A restored variable that *travels* is one for all the processes of a schedule: it goes along
 * whenever one hands over to another. It may point only into shared memory. */
#define RB_TRAVELS __attribute__((section("rb_travels")))
/* The same for a large one, which lies apart so that the small ones share a page. */
#define RB_TABLE_TRAVELS __attribute__((section("rb_table_travels")))
extern char rb_travellers[], rb_travellers_end[];

/* The *arena* lasts for one schedule, and is then dropped whole, at no cost. It holds threads,
 * objects, clocks and findings. Its memory is zeroed, and aligned to 16 bytes. */
void *rb_arena_allocate(size_t size);
void rb_arena_init(void);
void rb_arena_forget(void);
/* Nothing more is handed out from the pages that are in use. Returns them. */
struct rb_extent rb_arena_seal(void);

/* For arrays that grow: `size` is a power of two, at least 16, and the memory is not zeroed. */
void *rb_arena_borrow(size_t size);
void rb_arena_give_back(void *memory, size_t size);

/* Returns `items` or a copy of it, with room for one item after the first `count`. */
void *rb_arena_grow(void *items, size_t count, size_t item_size);

/* Maps zeroed private memory at one of the places of addresses.h, or refuses the program. */
void *rb_map_at(uintptr_t address, size_t size);

#endif
