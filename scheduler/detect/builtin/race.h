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

RB_INLINE struct rb_access rb_access_now(const struct rb_thread *self, unsigned bytes,
                                         unsigned flags, rb_site site) {
    uint64_t stamp = self->races.identity | RB_STAMP_BITS(flags, bytes);
    if (rb_now.is_coarse) /* An event may go on after a release of its own. */
        return (struct rb_access){.stamp = stamp | RB_STAMP_BITS(RB_COARSE, 0) |
                                           RB_MIN(rb_now.events, (uint32_t)rb_now.recent_stamp)};
    return (struct rb_access){.stamp = stamp | rb_now.events,
                              .place = (uint64_t)rb_calls.context << 32 | site};
}

RB_INLINE bool rb_is_recent(const struct rb_access *access) {
    return access->thread == rb_now.recent_stamp >> 32 &&
           access->event >= (uint32_t)rb_now.recent_stamp;
}

/* Whether the two can be one entry. A loop over bytes needs only one, since no other thread can
 * tell its rounds apart. */
RB_INLINE bool rb_can_merge(const struct rb_access *old, const struct rb_access *access) {
    return old->flags == access->flags && old->site == access->site && rb_is_recent(old);
}

/* The cell of an access that may be checked already, or NULL. Frames return with no event, so one
 * to what lies below the stack's pointer never is. */
RB_INLINE union rb_cell *rb_cell_if_plain_case(uintptr_t address, size_t size) {
    if (rb_unlikely(address % size || rb_stack_pointer() - address < RB_LARGEST_STACK))
        return NULL;
    /* Not rb_chunk_of: a wild address may as well fault here as in the program. */
    return rb_cell_in(&RB_SHADOW_INDEX[address / RB_CHUNK], address);
}

/* Whether the cell has a recent coarse entry for such an access, so that no check can find anything
 * new. */
RB_INLINE bool rb_is_checked_coarsely(union rb_cell *cell, unsigned bytes, unsigned flags) {
    uint64_t wanted = rb_now.recent_stamp + RB_STAMP_BITS(flags | RB_COARSE, UINT8_MAX);
    return ((rb_home_of(cell, flags)->stamp ^ wanted) &
            (UINT64_MAX >> 8 | RB_STAMP_BITS(0, bytes))) == 0;
}

/* The same for an exact one, which must have this site too. */
RB_INLINE bool rb_is_checked_exactly(union rb_cell *cell, unsigned bytes, unsigned flags,
                                     rb_site site) {
    const struct rb_access *old = rb_home_of(cell, flags);
    return old->site == site && rb_is_recent(old) && old->flags == flags && !(bytes & ~old->bytes);
}

/* rb_check_range for an access within this cell's granule. */
void rb_check_granule(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                      rb_site site, union rb_cell *cell);

/* An entry gives way to the next access of its kind to the same bytes that it happens before. */
RB_INLINE bool rb_gives_way(const struct rb_thread *self, const struct rb_access *old,
                            const struct rb_access *access) {
    if (!old->bytes)
        return true;
    return old->bytes & ~access->bytes ? rb_can_merge(old, access)
                                       : old->flags == access->flags && rb_is_ordered(self, old);
}

/* rb_check_range for at most 8 bytes, with the commonest cases in line. */
RB_INLINE void rb_check_access(struct rb_thread *self, uintptr_t address, size_t size,
                               unsigned flags, rb_site site) {
    const struct rb_chunk *chunk = rb_chunk_of(address);
    if (rb_unlikely(!chunk->last_offset || address % size || self->ignores.accesses)) {
        rb_check_range(self, address, size, flags, site);
        return;
    }
    union rb_cell *cell = rb_cell_in(chunk, address);
    struct rb_access access = rb_access_now(self, rb_aligned_bytes(address, size), flags, site);
    struct rb_access *like = rb_home_of(cell, flags), *other = rb_home_of(cell, ~flags);
    if (rb_unlikely(rb_is_spilled(cell) ||
                    (other->bytes & access.bytes && !rb_is_ordered(self, other)) ||
                    !rb_gives_way(self, like, &access))) {
        rb_check_granule(self, address, size, flags, site, cell);
        return;
    }
    /* Or the next read would find its place taken. */
    if (flags == RB_WRITES && access.flags & RB_COARSE && !rb_is_recent(other))
        other->stamp &= ~RB_STAMP_BITS(0, access.bytes);
    like->stamp = access.stamp | RB_STAMP_BITS(0, like->bytes);
    like->place = access.place;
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
