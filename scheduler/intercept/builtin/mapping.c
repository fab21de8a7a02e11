/* Memory that the program maps. */
#include "scheduler/base/addresses.h"
#include "scheduler/intercept/intercept.h"

#include <sys/mman.h>

static uintptr_t next_mapping = RB_MAPPINGS_BASE;

/* The kernel would choose another address in every run. */
RB_INTERCEPTOR void *mmap(void *address, size_t size, int protection, int flags, int fd,
                          off_t offset) {
    if (rb_self && !address && !(flags & (MAP_FIXED | MAP_32BIT)) &&
        size < RB_MAPPINGS_END - next_mapping - 4 * RB_MIB) {
        address =
            (void *)(size >= 2 * RB_MIB ? rb_round_up(next_mapping, 2 * RB_MIB) : next_mapping);
        next_mapping = (uintptr_t)address + rb_round_up(size, RB_PAGE) + RB_PAGE;
    }
    void *mapping = RB_REAL(mmap)(address, size, protection, flags, fd, offset);
    /* Addresses that we chose are never used twice, and a reservation can be too large to walk. */
    if (rb_self && mapping != MAP_FAILED && (flags & MAP_FIXED || mapping != address) &&
        size <= 64 * RB_GIB)
        rb_forget_accesses((uintptr_t)mapping, size);
    return mapping;
}

RB_INTERCEPTOR void *mmap64(void *address, size_t size, int protection, int flags, int fd,
                            off_t offset) __attribute__((alias("mmap")));
