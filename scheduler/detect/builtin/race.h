/* The race detector: two accesses to one byte race if one writes, one is not atomic, and neither
 * happens before the other. It forgets an access only for one that would race with all it would. */
#ifndef RB_DETECT_BUILTIN_RACE_H
#define RB_DETECT_BUILTIN_RACE_H

#include "scheduler/core/now.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/detect/builtin/columns.h"
#include "scheduler/detect/builtin/shadow.h"

/* Races on these bytes are meant, and are not reported for the rest of the process. */
void rb_allow_races(uintptr_t address, size_t size);

/* Call it before the arena is emptied: what race.c remembers of changes to cells points there. */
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

/* A coarse entry has the number of the first recent event. `flags` include the grade. */
RB_INLINE struct rb_access rb_coarse_access(unsigned bytes, unsigned flags) {
    return (struct rb_access){.stamp = rb_now.recent_stamp | RB_STAMP_BITS(flags, bytes)};
}

RB_INLINE struct rb_access rb_access_now(const struct rb_thread *self, unsigned bytes,
                                         unsigned flags, rb_site site) {
    if (rb_now.grade != RB_EXACT && !rb_site_races(site)) {
        struct rb_access access = rb_coarse_access(bytes, flags | rb_now.grade);
        /* That is yet to come if this one has released, and must not be claimed. */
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
        return rb_differ_only_in_bytes(old->stamp, access->stamp);
    return old->flags == access->flags && old->site == access->site && rb_is_recent(old);
}

/* rb_check_range, and quicker for an access within one granule. */
void rb_check_small_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                          rb_site site);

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
