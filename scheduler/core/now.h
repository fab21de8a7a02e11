/* Where the schedule stands: what the hook of every access reads, in one cache line. */
#ifndef RB_CORE_NOW_H
#define RB_CORE_NOW_H

#include "scheduler/base/mode.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/thread.h"
#include "scheduler/modules/module.h"

/* worker/schedule.c begins it, and step/ moves it on. The detector ends what is recent. The fields
 * that every access adds to lie apart, or a compiler would join them in one slow vector. */
extern struct rb_now {
    uint32_t events;     /* so far, so also the number of the one that is running */
    uint32_t next_point; /* from here on every access is a point, or no spin could end */
    uint32_t checksum;   /* of their sites; each run of a trace keeps it */
    uint32_t long_run;   /* the events without a point that make the next few accesses points */
    uint32_t footprint;  /* the sum of the addresses of the plain accesses since the last point */
    uint32_t all_recent_from; /* no thread's earlier events are recent */
    uint64_t recent_stamp;    /* the running thread's number, above its first recent event */
    bool wrote_plainly;       /* since the last point */
    uint8_t grade;            /* enum rb_grade, of detect/builtin/shadow.h */
    bool coasts;              /* see memory/coast.h */
    bool observed;            /* events are logged, or a debugger watches them */
    bool in_opening;          /* see worker/opening.c */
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

/* A thread's events are *recent* until it next releases. No other thread can tell them apart, so a
 * recent access need not be checked again. */
RB_INLINE void rb_resume_recency(const struct rb_thread *thread) {
    rb_now.recent_stamp =
        thread->races.identity | RB_MAX(thread->races.first_recent, rb_now.all_recent_from);
}

RB_INLINE void rb_end_recency(struct rb_thread *self) {
    self->races.first_recent = rb_now.events + 1;
    rb_now.recent_stamp = self->races.identity | self->races.first_recent;
}

/* Memory that threads have accessed may have become unusable. */
RB_INLINE void rb_end_all_recency(void) {
    rb_now.all_recent_from = rb_now.events + 1;
    rb_resume_recency(rb_now.thread);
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

/* What a site adds to the checksum. It is the same for the site and for its address, wherever a
 * library is loaded. */
RB_INLINE uint32_t rb_checksum_of(uintptr_t code) {
    return code % RB_PAGE;
}

RB_INLINE void rb_count_event(rb_site site) {
    rb_now.events++;
    rb_now.checksum += rb_checksum_of(rb_portable_site(site));
}

/* Tells a loop that goes through memory, or changes it, from one that spins. */
RB_INLINE void rb_note_footprint(uintptr_t address, bool writes) {
    rb_now.footprint += (uint32_t)address;
    if (writes)
        rb_now.wrote_plainly = true;
}

/* Counts a plain access of instrumented code that is no point. */
RB_INLINE void rb_count_access(uintptr_t address, bool writes, uintptr_t code) {
    rb_now.events++;
    rb_now.checksum += rb_checksum_of(code);
    rb_note_footprint(address, writes);
}

#endif
