/* The race detector: two accesses to one byte race if one writes, one is not atomic, and neither
 * happens before the other. It forgets an access only for one that would race with all it would. */
#ifndef RB_DETECT_BUILTIN_RACE_H
#define RB_DETECT_BUILTIN_RACE_H

#include "scheduler/core/now.h"
#include "scheduler/detect/builtin/columns.h"
#include "scheduler/detect/builtin/shadow.h"

/* Races on these bytes are meant, and are not reported for the rest of the process. */
void rb_allow_races(uintptr_t address, size_t size);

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

/* The bits of an access that lies within one granule. Any other has bits above the lowest 8. */
RB_INLINE unsigned rb_bytes_of(uintptr_t address, size_t size) {
    return ((1U << size) - 1) << address % RB_GRANULE;
}

RB_INLINE struct rb_access rb_access_now(const struct rb_thread *self, unsigned bytes,
                                         unsigned flags, rb_site site) {
    return (struct rb_access){
        .event = rb_now.events,
        .context = rb_calls.context,
        .identity = site | self->races.identity | (uint64_t)(flags | bytes << 8) << 48,
    };
}

RB_INLINE bool rb_is_recent(const struct rb_access *own) {
    return own->event > rb_now.recent_after;
}

/* An entry gives way to the next access of its kind to the same bytes that it happens before. A
 * loop over bytes needs one entry too, since no other thread can tell its rounds apart. */
RB_INLINE bool rb_can_replace(const struct rb_thread *self, const struct rb_access *old,
                              unsigned bytes, unsigned flags, rb_site site) {
    if (!old->bytes)
        return true;
    if (old->flags != flags)
        return false;
    return old->bytes & ~bytes
               ? old->site == site && old->thread == rb_number(self) && rb_is_recent(old)
               : rb_is_ordered(self, old);
}

/* Whether the thread has recently made this very access, so that no check can find anything new.
 * `site` may be any address: one that is no site matches nothing. */
RB_INLINE bool rb_is_checked(const struct rb_thread *self, uintptr_t address, size_t size,
                             unsigned flags, uint64_t site) {
    /* Not rb_shadow_entry: a wild address may as well fault here as in the program. */
    uint32_t entry = RB_SHADOW_INDEX[address / RB_CHUNK];
    if (rb_unlikely(!(entry & RB_SPLIT) || address % size))
        return false;
    const struct rb_access *old = rb_home_of(rb_cell_in(entry, address), flags);
    __builtin_prefetch((const char *)old + 1024);
    uint64_t bytes = size == RB_GRANULE ? UINT8_MAX : rb_bytes_of(address, size);
    uint64_t wanted = site + self->races.identity + ((uint64_t)flags << 48) + (bytes << 56);
    bool same = (old->identity & (UINT64_MAX >> 8 | bytes << 56)) == wanted;
    return rb_likely(same) && rb_likely(rb_is_recent(old));
}

/* rb_check_range for at most 8 bytes, with the commonest cases in line. */
RB_INLINE void rb_check_access(struct rb_thread *self, uintptr_t address, size_t size,
                               unsigned flags, rb_site site) {
    unsigned bytes = rb_bytes_of(address, size);
    uint32_t entry = *rb_shadow_entry(address);
    if (rb_likely(entry & RB_SPLIT && bytes <= UINT8_MAX && !self->ignores.accesses)) {
        union rb_cell *cell = rb_cell_in(entry, address);
        struct rb_access *like = rb_home_of(cell, flags);
        const struct rb_access *other = rb_home_of(cell, ~flags);
        bool alone =
            !rb_is_spilled(cell) && (!(other->bytes & bytes) || rb_is_ordered(self, other));
        if (rb_likely(alone && rb_can_replace(self, like, bytes, flags, site))) {
            *like = rb_access_now(self, bytes | like->bytes, flags, site);
            return;
        }
    }
    rb_check_range(self, address, size, flags, site);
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
