/* The step loop. An interceptor announces its event, lets other threads run until the event's turn
 * has come, and then does its work, undisturbed until the thread's next event. */
#ifndef RB_STEP_STEP_H
#define RB_STEP_STEP_H

#include "scheduler/core/now.h"
#include "scheduler/decide/block_memory.h"

enum { RB_SHORTEST_LONG_RUN = 16384 };

/* Describes the thread's next event, as one byte at `address`, or nothing if that is 0. */
void rb_announce(struct rb_thread *self, enum rb_op op, uintptr_t address, rb_site site);

/* Makes the announced event conflict with every other, as one that may interrupt any. */
static inline void rb_conflict_with_all(struct rb_thread *self) {
    static const struct rb_range everything = {NULL, SIZE_MAX, true};
    self->next.ranges = &everything;
    self->next.range_count = 1;
}

/* The announced event is a point. Returns when it has been counted. */
void rb_point(struct rb_thread *self);

/* Both of those, for an event that cannot block. Returns its object, if it has one. */
struct rb_object *rb_step(struct rb_thread *self, enum rb_op op, uintptr_t address, rb_site site);

/* The same for an opaque call. The caller sets the event's range_count to 0 when it has done. */
void rb_opaque_step(struct rb_thread *self, const char *name, const struct rb_range *ranges,
                    size_t count, rb_site site);

/* As rb_point, for an event that can run only when `wait` is ready. Returns false if the deadline
 * came first, or one of the wait's `endings`. */
bool rb_point_when(struct rb_thread *self, const struct rb_wait *wait, uint64_t deadline);

/* The event that has just run changed nothing: a try or a compare-and-swap that failed. */
void rb_event_failed(struct rb_thread *self);

/* For a new thread's first event, and after a finished one's last. */
void rb_resume(struct rb_thread *self);
__attribute__((noreturn)) void rb_leave(struct rb_thread *self);

/* The schedule has reached a bound. Returns only if that is to be a timeout. */
void rb_cut_unless_stuck(bool is_blocked);

/* Works out rb_next_stop, after anything that it depends on has changed. */
void rb_set_next_stop(void);

void rb_access_event_slowly(struct rb_thread *self, enum rb_op op, uintptr_t address, size_t size,
                            rb_site site);

RB_INLINE bool rb_must_stop_at(rb_site site) {
    return rb_now.events >= rb_next_stop || rb_site_races(site);
}

/* A plain read, write or free: an event, but a point only at a site that has been seen racing. */
RB_INLINE void rb_access_event(struct rb_thread *self, enum rb_op op, uintptr_t address,
                               size_t size, rb_site site) {
    if (rb_unlikely(rb_must_stop_at(site)))
        rb_access_event_slowly(self, op, address, size, site);
    else
        rb_count_event(site);
    rb_note_footprint(address, op != RB_OP_READ);
}

#endif
