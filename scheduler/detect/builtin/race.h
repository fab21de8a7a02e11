/* The race detector: two accesses to one byte race if one writes, one is not atomic, and neither
 * happens before the other. It forgets an access only for one that would race with all it would. */
#ifndef RB_DETECT_BUILTIN_RACE_H
#define RB_DETECT_BUILTIN_RACE_H

#include "scheduler/arch/context.h"
#include "scheduler/core/now.h"
#include "scheduler/detect/builtin/columns.h"
#include "scheduler/detect/builtin/shadow.h"

/* Races on these bytes are meant, and are not reported for the rest of the process. */
void rb_allow_races(uintptr_t address, size_t size);

/* The arena is about to be emptied. */
void rb_forget_changes(void);

/* The running event's `access`, of `size` bytes in all, races with `old` at `address`. */
void rb_report_race(struct rb_thread *self, const struct rb_access *old,
                    const struct rb_access *access, uintptr_t address, size_t size);

/* Whether that event of that thread happens before the running one. */
RB_INLINE bool rb_happens_before(uint32_t thread, uint32_t event, const struct rb_thread *self) {
    return thread == rb_number(self) ||
           event <= rb_vclock_get(&self->races.clock, rb_columns[thread]);
}

/* Whether the clock knows of anything that the thread has released. */
RB_INLINE bool rb_has_heard_from(const struct rb_vclock *clock, const struct rb_thread *thread) {
    return rb_vclock_get(clock, thread->races.column) > thread->life.create_event;
}

RB_INLINE bool rb_is_ordered(const struct rb_thread *self, const struct rb_access *old) {
    return rb_happens_before(old->thread, old->event, self);
}

/* The bits of an access that lies within one granule. */
RB_INLINE unsigned rb_bytes_of(uintptr_t address, size_t size) {
    return ((1U << size) - 1) << address % RB_GRANULE;
}

/* The same, for an address that is a multiple of the size. */
RB_INLINE unsigned rb_aligned_bytes(uintptr_t address, size_t size) {
    return size == RB_GRANULE ? UINT8_MAX : rb_bytes_of(address, size);
}

/* For an event that has released nothing. */
RB_INLINE struct rb_access rb_coarse_access(unsigned bytes, unsigned flags) {
    return (struct rb_access){.stamp =
                                  rb_now.recent_stamp | RB_STAMP_BITS(flags | RB_COARSE, bytes)};
}

RB_INLINE struct rb_access rb_access_now(const struct rb_thread *self, unsigned bytes,
                                         unsigned flags, rb_site site) {
    if (rb_now.is_coarse) {
        struct rb_access access = rb_coarse_access(bytes, flags);
        access.stamp -= access.event > rb_now.events;
        return access;
    }
    return (struct rb_access){.stamp = self->races.identity | RB_STAMP_BITS(flags, bytes) |
                                       rb_now.events,
                              .place = (uint64_t)rb_calls.context << 32 | site};
}

RB_INLINE bool rb_is_recent(const struct rb_access *access) {
    return access->thread == rb_now.recent_stamp >> 32 &&
           access->event >= (uint32_t)rb_now.recent_stamp;
}

/* Whether the two can be one entry. A loop over bytes needs only one, since no other thread can
 * tell its rounds apart. */
RB_INLINE bool rb_can_merge(const struct rb_access *old, const struct rb_access *access) {
    if (!access->place)
        return (old->stamp ^ access->stamp) << 8 == 0;
    return old->flags == access->flags && old->site == access->site && rb_is_recent(old);
}

/* The cell of an access that may be checked already, or NULL. Frames return with no event, so one
 * to what lies below the stack's pointer never is. */
RB_INLINE union rb_cell *rb_cell_if_plain_case(uintptr_t address, size_t size) {
    if (rb_unlikely(address % size) || rb_unlikely(rb_stack_pointer() - address < RB_LARGEST_STACK))
        return NULL;
    /* Not rb_chunk_of: a wild address may as well fault here as in the program. */
    return rb_cell_in(&RB_SHADOW_INDEX[address / RB_CHUNK], address);
}

/* Whether the cell has a recent coarse entry for such an access, so that no check can find anything
 * new. */
RB_INLINE bool rb_is_checked_coarsely(union rb_cell *cell, unsigned bytes, unsigned flags) {
    uint64_t differs = rb_home_of(cell, flags)->stamp ^ rb_coarse_access(UINT8_MAX, flags).stamp;
    return rb_likely(!differs) || !(differs & (UINT64_MAX >> 8 | RB_STAMP_BITS(0, bytes)));
}

/* The same for a range, if it is of the commonest sort. `size` is not 0. */
RB_INLINE bool rb_is_range_checked(uintptr_t address, size_t size, unsigned flags) {
    union rb_cell *cell =
        address < RB_USER_ADDRESSES ? rb_cell_if_plain_case(address, RB_GRANULE) : NULL;
    if (!cell || size > RB_CHUNK - address % RB_CHUNK)
        return false;
    for (bool is_split = RB_SHADOW_INDEX[address / RB_CHUNK].last_offset; size > RB_GRANULE;
         size -= RB_GRANULE, cell += is_split)
        if (!rb_is_checked_coarsely(cell, UINT8_MAX, flags))
            return false;
    return rb_is_checked_coarsely(cell, rb_bytes_of(0, size), flags);
}

/* rb_is_checked_coarsely for an exact entry, which must have this site too. */
RB_INLINE bool rb_is_checked_exactly(union rb_cell *cell, unsigned bytes, unsigned flags,
                                     rb_site site) {
    const struct rb_access *old = rb_home_of(cell, flags);
    return old->site == site && rb_is_recent(old) && old->flags == flags && !(bytes & ~old->bytes);
}

/* Checks an access of at most 8 bytes in the commonest case, where it only takes the place of the
 * last of its kind: one that it can merge with, or that it covers and that happens before it.
 * Returns whether that was so. `flags` are the access's, as a constant. */
RB_INLINE bool rb_replace_entry(const struct rb_thread *self, uintptr_t address, size_t size,
                                unsigned flags, struct rb_access access) {
    const struct rb_chunk *chunk = rb_chunk_of(address);
    if (rb_unlikely(!chunk->last_offset || address % size || self->ignores.accesses))
        return false;
    union rb_cell *cell = rb_cell_in(chunk, address);
    struct rb_access *like = rb_home_of(cell, flags), *other = rb_home_of(cell, ~flags);
    uint64_t bytes = RB_STAMP_BITS(0, rb_aligned_bytes(address, size));
    uint64_t had = like->stamp & RB_STAMP_BITS(0, UINT8_MAX);
    if (rb_unlikely(rb_is_spilled(cell)))
        return false;
    if (had &&
        rb_unlikely(had & ~bytes ? !rb_can_merge(like, &access)
                                 : like->flags != access.flags || !rb_is_ordered(self, like)))
        return false;
    if (other->stamp & bytes) {
        if (rb_unlikely(!rb_is_ordered(self, other)))
            return false;
        /* What a coarse write stands for goes, or it would keep cells apart that are alike. */
        if (flags == RB_WRITES && !access.place && other->event != access.event) {
            other->stamp &= ~bytes;
            if (!other->bytes)
                *other = (struct rb_access){0};
        }
    }
    like->stamp = access.stamp | had;
    like->place = access.place;
    return true;
}

/* rb_check_range for such an access in any other case. */
void rb_check_small_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                          rb_site site);

RB_INLINE void rb_check_access(struct rb_thread *self, uintptr_t address, size_t size,
                               unsigned flags, rb_site site) {
    struct rb_access access = rb_access_now(self, rb_aligned_bytes(address, size), flags, site);
    if (rb_unlikely(!rb_replace_entry(self, address, size, flags, access)))
        rb_check_small_range(self, address, size, flags, site);
}

/* rb_detect_atomic for a load, of a store that has released this. */
void rb_detect_load(struct rb_thread *self, const struct rb_vclock *released, size_t size,
                    int order);

/* ---- order.c ----
 * Happens-before, as vector clocks. detector.h has the part for locks and threads. */

/* Atomics, by the rules of C11. Orders are the __ATOMIC_ constants. A read-modify-write
 * is a load and then an update. */
void rb_order_load(struct rb_thread *self, const struct rb_vclock *released, int order);
void rb_order_store(struct rb_thread *self, struct rb_object *object, int order);
void rb_order_update(struct rb_thread *self, struct rb_object *object, int order);

#endif
