/* The race detector: two accesses to one byte race if one writes, one is not atomic, and neither
 * happens before the other. It forgets an access only for one that would race with all it would. */
#ifndef RB_DETECT_RACE_H
#define RB_DETECT_RACE_H

#include "scheduler/core/step.h"
#include "scheduler/detect/shadow.h"

/* Checks and notes an access by the running event. `flags` are of rb_access_flag. */
void rb_check_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                    rb_site site);

/* The memory is new, though its address is not. */
void rb_forget_accesses(uintptr_t address, size_t size);

/* Races on these bytes are meant, and are not reported for the rest of the process. */
void rb_allow_races(uintptr_t address, size_t size);

void rb_check_cell(struct rb_thread *self, union rb_cell *cell, struct rb_access access,
                   uintptr_t address, size_t size);

RB_INLINE bool rb_is_ordered(const struct rb_thread *self, const struct rb_access *old) {
    return old->thread == rb_number(self) || old->event <= rb_vclock_get(&self->clock, old->thread);
}

/* rb_check_range for at most 8 bytes, with the commonest cases in line: writes are kept in a cell's
 * first entry and reads in its second, where each simply replaces an older one. */
RB_INLINE void rb_check_access(struct rb_thread *self, uintptr_t address, size_t size,
                               unsigned flags, rb_site site) {
    if (rb_unlikely(address % RB_GRANULE + size > RB_GRANULE || self->ignored)) {
        rb_check_range(self, address, size, flags, site);
        return;
    }
    struct rb_access access = {rb_now.events,
                               site,
                               rb_calls.context,
                               (uint16_t)rb_number(self),
                               (uint8_t)(((1U << size) - 1) << address % RB_GRANULE),
                               (uint8_t)flags};
    union rb_cell *cell = rb_shadow_cell(address);
    struct rb_access *like = &cell->accesses[flags & RB_WRITES ? 0 : 1];
    struct rb_access *other = &cell->accesses[flags & RB_WRITES ? 1 : 0];

    bool harmless = !(other->bytes & access.bytes) || rb_is_ordered(self, other);
    if (rb_likely(cell->spill.marker.flags != RB_SPILLED && harmless)) {
        if (!like->bytes) {
            *like = access;
            return;
        }
        if (like->thread == access.thread && like->flags == flags) {
            bool covers = (like->bytes & ~access.bytes) == 0;
            if (covers || (like->site == site && like->event > self->last_release)) {
                access.bytes |= like->bytes;
                *like = access;
                return;
            }
        }
    }
    rb_check_cell(self, cell, access, address, size);
}

#endif
