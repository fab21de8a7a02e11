/* A thread *coasts* through a spin that only loads, while no other runs.
 *
 * An access or a load that it has made already in this stretch can find nothing new. So it is only
 * counted, and its check is put off. Before anything else happens, the last of each kind is
 * checked, in order, which leaves the detector as if none had been skipped. A replay therefore need
 * not coast where the search did. */
#ifndef RB_MEMORY_COAST_H
#define RB_MEMORY_COAST_H

#include "scheduler/decide/spin.h"
#include "scheduler/decide/stale_aim.h"
#include "scheduler/detect/detector.h"
#include "scheduler/step/step.h"

enum { RB_LARGEST_COASTED = 1023 };

struct rb_coasted {
    uintptr_t address;
    uintptr_t caller;
    uint64_t shape;          /* of rb_coast_shape */
    struct rb_coasted *next; /* what came after it the last time */
    rb_site site;
    uint32_t unchecked; /* the event that last made it, if its check is put off; or 0 */
    uint32_t stretch;   /* the entry is void in any other */
};

/* The entry of the last event. */
extern struct rb_coasted *rb_coasted_last;

/* The calls that led to it, and its size and flags. A load is a repeat only after the same
 * accesses. */
RB_INLINE uint64_t rb_coast_shape(const struct rb_thread *self, size_t size, unsigned flags) {
    uint32_t footprint = flags & RB_ATOMIC ? self->spin.footprint : 0;
    return (uint64_t)rb_calls.context << 32 | (footprint << 12 | (uint32_t)size << 2 | flags);
}

/* Counts the event of that entry, unless it has to run in full. */
RB_INLINE bool rb_coast_over(struct rb_thread *self, struct rb_coasted *known, unsigned flags) {
    if (rb_unlikely(rb_now.events >= rb_now.coast_end))
        return false;
    if (flags & RB_ATOMIC) {
        if (!rb_take_free_repeat(&self->spin))
            return false;
        self->spin.repeats++;
        self->spin.quiet++;
        self->spin.footprint = 0;
        rb_now.next_point = rb_now.events + 1 + rb_now.long_run;
        rb_count_load(self);
    } else {
        rb_note_footprint(self, known->address, flags & RB_WRITES);
    }
    rb_count_own_event(known->site);
    known->unchecked = rb_now.events;
    rb_coasted_last = known;
    return true;
}

/* While rb_now.coasts, each counts the event and returns true if it is known. The first is quick,
 * and knows only the one that came next the last time. */
RB_INLINE bool rb_coast_on(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                           uintptr_t caller) {
    struct rb_coasted *next = rb_coasted_last->next;
    return rb_likely(next->address == address && next->caller == caller &&
                     next->shape == rb_coast_shape(self, size, flags)) &&
           rb_coast_over(self, next, flags);
}
bool rb_coast_through(struct rb_thread *self, uintptr_t address, uintptr_t caller, uint64_t shape);

/* The event has run in full, and had this shape before it. A load may begin a stretch. The size of
 * either is at most RB_LARGEST_COASTED, and it frees nothing. */
void rb_coast_learn(struct rb_thread *self, uintptr_t address, uintptr_t caller, uint64_t shape);

/* Ends the stretch. An event that cannot be learned would have all the others checked in
 * every round. */
void rb_coast_give_up(struct rb_thread *self);

#endif
