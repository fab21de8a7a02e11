/* The race detector's commonest cases, to be inlined in the hooks. */
#ifndef RB_DETECT_BUILTIN_QUICK_CHECK_H
#define RB_DETECT_BUILTIN_QUICK_CHECK_H

#include "scheduler/arch/context.h"
#include "scheduler/detect/builtin/race.h"

/* Whether the size is a power of two, and the address a multiple of it. */
RB_INLINE bool rb_is_aligned(uintptr_t address, size_t size) {
    return !((address | size) & (size - 1));
}

/* rb_bytes_of, for an aligned access. */
RB_INLINE unsigned rb_aligned_bytes(uintptr_t address, size_t size) {
    return size == RB_GRANULE ? UINT8_MAX : rb_bytes_of(address, size);
}

/* The cell that tells whether an access has been checked already. NULL if it is not aligned, or
 * lies below the stack's pointer: frames return with no event. */
RB_INLINE union rb_cell *rb_quick_cell(uintptr_t address, size_t size) {
    if (rb_unlikely(!rb_is_aligned(address, size)) ||
        rb_unlikely(rb_stack_pointer() - address < RB_LARGEST_STACK))
        return NULL;
    /* Not rb_chunk_of: a wild address may as well fault here as in the program. */
    return rb_cell_in(&RB_SHADOW_INDEX[address / RB_CHUNK], address);
}

/* Whether the cell has a recent coarse entry for such an access, so that no check can find anything
 * new. `flags` include the grade. */
RB_INLINE bool rb_is_checked_coarsely(union rb_cell *cell, unsigned bytes, unsigned flags) {
    uint64_t differs = rb_home_of(cell, flags)->stamp ^ rb_coarse_access(UINT8_MAX, flags).stamp;
    return rb_likely(!differs) || !(differs & (UINT64_MAX >> 8 | RB_STAMP_BITS(0, bytes)));
}

/* The same for a range, if it is of the commonest sort. `size` is not 0. */
RB_INLINE bool rb_is_range_checked(uintptr_t address, size_t size, unsigned flags) {
    union rb_cell *cell = address < RB_USER_ADDRESSES ? rb_quick_cell(address, RB_GRANULE) : NULL;
    if (!cell || size > RB_CHUNK - address % RB_CHUNK)
        return false;
    for (bool is_split = RB_SHADOW_INDEX[address / RB_CHUNK].last_offset; size > RB_GRANULE;
         size -= RB_GRANULE, cell += is_split)
        if (!rb_is_checked_coarsely(cell, UINT8_MAX, flags))
            return false;
    return rb_is_checked_coarsely(cell, rb_bytes_of(0, size), flags);
}

/* The same for any grade, at a site that is not racy. An exact entry must have that site too. */
RB_INLINE bool rb_is_checked(uintptr_t address, size_t size, unsigned flags, rb_site site) {
    union rb_cell *cell = rb_quick_cell(address, size);
    unsigned bytes = rb_aligned_bytes(address, size);
    if (!cell)
        return false;
    if (rb_now.grade != RB_EXACT)
        return rb_is_checked_coarsely(cell, bytes, flags | rb_now.grade);
    const struct rb_access *old = rb_home_of(cell, flags);
    return old->site == site && rb_is_recent(old) && old->flags == flags && !(bytes & ~old->bytes);
}

/* Whether one entry will do for both. */
RB_INLINE bool rb_may_replace(const struct rb_thread *self, const struct rb_access *old,
                              const struct rb_access *access, bool covers_its_bytes) {
    if (covers_its_bytes)
        return old->flags == access->flags && rb_is_ordered(self, old);
    return rb_can_merge(old, access);
}

/* Checks an access of at most 8 bytes in the commonest case, where it only takes the place of the
 * last of its kind. Returns whether that was so. `flags` are the access's, as a constant. */
RB_INLINE bool rb_replace_entry(const struct rb_thread *self, uintptr_t address, size_t size,
                                unsigned flags, struct rb_access access) {
    const struct rb_chunk *chunk = rb_chunk_of(address);
    if (rb_unlikely(!chunk->last_offset || !rb_is_aligned(address, size) || self->ignores.accesses))
        return false;
    union rb_cell *cell = rb_cell_in(chunk, address);
    struct rb_access *like = rb_home_of(cell, flags), *other = rb_home_of(cell, ~flags);
    uint64_t bytes = RB_STAMP_BITS(0, rb_aligned_bytes(address, size));
    uint64_t had = like->stamp & RB_STAMP_BITS(0, UINT8_MAX);
    if (rb_unlikely(rb_is_spilled(cell)))
        return false;
    if (had && rb_unlikely(!rb_may_replace(self, like, &access, !(had & ~bytes))))
        return false;
    if (other->stamp & bytes) {
        if (rb_unlikely(!rb_is_ordered(self, other)))
            return false;
        /* What a coarse write stands for goes, or it would keep cells apart that are alike. */
        if (flags == RB_WRITES && !access.place) {
            other->stamp &= ~bytes;
            if (!other->bytes)
                *other = (struct rb_access){0};
        }
    }
    like->stamp = access.stamp | had;
    like->place = access.place;
    return true;
}

/* rb_check_range for at most 8 bytes. */
RB_INLINE void rb_check_access(struct rb_thread *self, uintptr_t address, size_t size,
                               unsigned flags, rb_site site) {
    struct rb_access access = rb_access_now(self, rb_aligned_bytes(address, size), flags, site);
    /* A mixed schedule must keep no exact entry that its replay would drop, and so drops all that
     * it can. */
    if (rb_unlikely((access.place && rb_now.grade != RB_EXACT) ||
                    !rb_replace_entry(self, address, size, flags, access)))
        rb_check_small_range(self, address, size, flags, site);
}

#endif
