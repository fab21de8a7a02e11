/* The step loop. An interceptor announces its event, lets other threads run until the event's turn
 * has come, and then does its work, undisturbed until the thread's next event. */
#ifndef RB_CORE_STEP_H
#define RB_CORE_STEP_H

#include "scheduler/core/lore.h"
#include "scheduler/core/module.h"
#include "scheduler/core/thread.h"
#include "scheduler/detect/hidden_order.h"

#define RB_FOREVER UINT64_MAX

enum { RB_SHORTEST_LONG_RUN = 16384 };

extern struct rb_now {
    uint32_t events;   /* so far, so also the number of the one that is running */
    uint32_t checksum; /* the sum of their sites; each run of a trace keeps it */
    /* An access takes the slow path once `events` has come this far. */
    uint32_t next_stop;
    uint32_t next_point; /* from here on every access is a point, or no spin could end */
    /* The running thread's accesses after this event need no second check: it has released nothing
     * since, and no memory has been poisoned. */
    uint32_t recent_after;
    uint32_t last_poisoning;
    uint32_t long_run; /* the events without a point that make the next few accesses points */
    bool observed;     /* events are logged, or a debugger watches them */
    bool last_wrote;
    struct rb_thread *thread; /* the one that is running */
} rb_now;

/* Describes the thread's next event, as one byte at `address`, or nothing if that is 0. */
void rb_announce(struct rb_thread *self, enum rb_op op, uintptr_t address, rb_site site);

/* The announced event is a point. Returns when it has been counted. */
void rb_point(struct rb_thread *self);

/* Both of those, for an event that cannot block. Returns its object, if it has one. */
struct rb_object *rb_step(struct rb_thread *self, enum rb_op op, uintptr_t address, rb_site site);

/* As rb_point, for an event that can run only when `wait` is ready. Returns false if the deadline
 * came first. */
bool rb_point_when(struct rb_thread *self, const struct rb_wait *wait, uint64_t deadline);

/* The event that has just run changed nothing: a try or a compare-and-swap that failed. */
void rb_event_failed(struct rb_thread *self);

/* For a new thread's first event, and after a finished one's last. */
void rb_resume(struct rb_thread *self);
__attribute__((noreturn)) void rb_leave(struct rb_thread *self);

/* Nothing that the running thread has done so far counts as recent. */
RB_INLINE void rb_end_recency(struct rb_thread *self) {
    rb_now.recent_after = self->recent_after = rb_now.events;
}

/* Works out rb_now.next_stop, after anything that it depends on has changed. */
void rb_set_next_stop(void);

void rb_access_event_slowly(struct rb_thread *self, enum rb_op op, uintptr_t address, size_t size,
                            rb_site site);

/* `site` is in instrumented code. */
RB_INLINE void rb_count_own_event(rb_site site) {
    rb_now.events++;
    rb_now.checksum += site;
}

RB_INLINE void rb_count_event(rb_site site) {
    rb_count_own_event(rb_portable_site(site));
}

RB_INLINE bool rb_must_stop_at(rb_site site) {
    return rb_now.events >= rb_now.next_stop || rb_site_races(site);
}

/* Tells a loop that goes through memory, or changes it, from one that spins. */
RB_INLINE void rb_note_footprint(struct rb_thread *self, uintptr_t address, bool writes) {
    self->footprint += (uint32_t)address;
    self->plain_writes += writes;
}

/* An instrumented function begins, or ends. */
RB_INLINE void rb_enter_call(uintptr_t caller) {
    if (rb_unlikely(caller >= RB_FIRST_LIBRARY_SITE)) {
        rb_site site = rb_self ? rb_library_site(caller) : 0;
        if (rb_is_prebuilt(site))
            rb_order_callback(rb_self, site);
        caller = rb_portable_site(site);
    }
    rb_calls.outer[rb_calls.depth++ % RB_COUNT(rb_calls.outer)] = rb_calls.context;
    rb_calls.context = rb_calls.context * 0x9e3779b1U + (uint32_t)caller;
}

RB_INLINE void rb_leave_call(void) {
    rb_calls.context = rb_calls.outer[--rb_calls.depth % RB_COUNT(rb_calls.outer)];
    if (rb_unlikely(rb_calls.depth < rb_calls.callback_depth))
        rb_order_callback_end();
}

/* A plain read, write or free: an event, but a point only at a site that has been seen racing. */
RB_INLINE void rb_access_event(struct rb_thread *self, enum rb_op op, uintptr_t address,
                               size_t size, rb_site site) {
    if (rb_unlikely(rb_must_stop_at(site)))
        rb_access_event_slowly(self, op, address, size, site);
    else
        rb_count_event(site);
    rb_note_footprint(self, address, op != RB_OP_READ);
}

#endif
