/* Where the schedule stands: what the hook of every access reads, in one cache line. */
#ifndef RB_CORE_NOW_H
#define RB_CORE_NOW_H

#include "scheduler/base/upcalls.h"
#include "scheduler/core/thread.h"
#include "scheduler/modules/module.h"

/* worker/schedule.c begins it, and step/ moves it on. The detector ends what is recent. */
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
    uint32_t long_run;  /* the events without a point that make the next few accesses points */
    uint32_t coast_end; /* stands in for next_stop, which is 0, while the thread coasts */
    bool coasts;        /* see memory/coast.h */
    bool observed;      /* events are logged, or a debugger watches them */
    bool in_opening;    /* see worker/opening.c */
    bool last_wrote;
    bool checks_lock_order;
    bool keeps_stores;        /* decide/stale_aim.c: a load may yet miss one */
    bool stores_have_settled; /* see rb_settle_stores */
    struct rb_thread *thread; /* the one that is running */
    uint64_t seed;            /* 0 before the snapshot and in a replay */
} rb_now;

/* The calls that led here, in instrumented code. Deeper ones than the ring holds only blur it.
 * memory/calls.h keeps it, and a jump out of frames mends it. */
extern _Thread_local struct rb_calls {
    uint32_t context;
    uint32_t depth;
    uint32_t callback_depth; /* of the call that a hidden pool has made, or 0 */
    rb_site callback_caller;
    uint32_t outer[64];
} rb_calls;

/* Nothing that the running thread has done so far counts as recent. */
RB_INLINE void rb_end_recency(struct rb_thread *self) {
    rb_now.recent_after = self->races.recent_after = rb_now.events;
}

/* What comes next may differ from schedule to schedule. */
RB_INLINE void rb_need_search(void) {
    if (rb_unlikely(rb_now.in_opening))
        rb_end_opening();
}

/* Every thread now sees every store so far. This is for whatever may order threads in a way that no
 * hook shows, or takes long on a real machine: the kernel, a sleep, prebuilt code. */
RB_INLINE void rb_settle_stores(void) {
    rb_now.stores_have_settled = true;
}

/* `site` is in instrumented code. */
RB_INLINE void rb_count_own_event(rb_site site) {
    rb_now.events++;
    rb_now.checksum += site;
}

RB_INLINE void rb_count_event(rb_site site) {
    rb_count_own_event(rb_portable_site(site));
}

#endif
