#include "scheduler/base/lifetime.h"

#include "scheduler/base/addresses.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/system.h"

#include <sys/mman.h>

#define ARENA_SIZE (16 * RB_GIB)

static int shared_fd = -1;

static void *map(uintptr_t address, size_t size, int sharing, int fd) {
    long result =
        rb_syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                   sharing | (fd < 0 ? MAP_ANONYMOUS : 0) | MAP_NORESERVE | MAP_FIXED_NOREPLACE, fd,
                   fd < 0 ? 0 : address - RB_SHARED_BASE);
    if ((uintptr_t)result != address)
        rb_refuse("cannot reserve %zu MiB of addresses at %#lx (%s); racebench needs "
                  "'ulimit -v unlimited', and a kernel that overcommits memory",
                  size >> 20, address, result < 0 ? strerrordesc_np((int)-result) : "taken");
    rb_syscall(SYS_madvise, address, size, size >= RB_GIB ? MADV_DONTDUMP : MADV_NORMAL);
    return (void *)address;
}

void *rb_map_at(uintptr_t address, size_t size) {
    return map(address, size, MAP_PRIVATE, -1);
}

/* The odd gap guards the memory, and spreads first pages over the sets of the TLB. */
static uintptr_t advance(uintptr_t *next, size_t size) {
    uintptr_t address = *next;
    *next += rb_round_up(size, RB_PAGE) + 3UL * RB_PAGE;
    return address;
}

void *rb_reserve_kept(size_t size) {
    static uintptr_t next = RB_RESERVED_BASE;
    return map(advance(&next, size), size, MAP_PRIVATE, -1);
}

void *rb_reserve_shared(size_t size) {
    static uintptr_t next = RB_SHARED_BASE;
    return map(advance(&next, size), size, MAP_SHARED, shared_fd);
}

void rb_share_through(int fd) {
    shared_fd = fd;
}

static struct {
    char *base;
    size_t used;
    void *spare[36]; /* by the logarithm of the size; each holds the address of the next */
} arena;

void rb_arena_init(void) {
    arena.base = rb_reserve_kept(ARENA_SIZE);
    /* A large schedule spends much of its time on page faults otherwise. */
    rb_syscall(SYS_madvise, arena.base + 8 * RB_MIB, ARENA_SIZE - 8 * RB_MIB, MADV_HUGEPAGE);
}

static void *take(size_t size) {
    if (size > ARENA_SIZE - arena.used)
        rb_refuse("a schedule needs more than the limit of %d GiB for racebench's own records",
                  (int)(ARENA_SIZE / RB_GIB));
    void *memory = arena.base + arena.used;
    arena.used += rb_round_up(size, 16);
    return memory;
}

void *rb_arena_allocate(size_t size) {
    return memset(take(size), 0, size);
}

void *rb_arena_borrow(size_t size) {
    void **spare = &arena.spare[__builtin_ctzl(size)];
    void *memory = *spare;
    if (!memory)
        return take(size);
    *spare = *(void **)memory;
    return memory;
}

void rb_arena_give_back(void *memory, size_t size) {
    void **spare = &arena.spare[__builtin_ctzl(size)];
    *(void **)memory = *spare;
    *spare = memory;
}

void *rb_arena_grow(void *items, size_t count, size_t item_size) {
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

struct rb_extent rb_arena_seal(void) {
    arena.used = rb_round_up(arena.used, RB_PAGE);
    memset(arena.spare, 0, sizeof arena.spare);
    return (struct rb_extent){(uintptr_t)arena.base, (uintptr_t)arena.base + arena.used};
}
