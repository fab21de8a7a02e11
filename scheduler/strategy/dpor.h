/* Dynamic partial-order reduction: from one schedule, the other orders that must be tried. */
#ifndef RB_DPOR_H
#define RB_DPOR_H

#include "scheduler/strategy/vector.h"

/* A set of threads, a bit each. */
typedef uint64_t rb_thread_set;
enum { RB_MAX_SET_THREADS = 64 };

static inline rb_thread_set rb_only(uint32_t thread) {
    return UINT64_C(1) << thread;
}

/* An event, and the point at which it ran. */
struct rb_dpor_step {
    struct rb_event event; /* owns its ranges */
    uint32_t thread_count;
    rb_thread_set offered, giving_way;
    rb_thread_set asleep; /* need not run here, since an equivalent order has been covered */
    rb_thread_set wanted; /* have run here, or will */
};

struct rb_dpor_history {
    /* The steps that ran, then the pending event of each thread that had not finished. */
    struct rb_dpor_step *steps;
    uint32_t step_count, pending_count;
    uint32_t first_new; /* the steps before this one are those of the schedule before */
    uint32_t thread_count;
    bool bounded; /* preemptions are limited */
};

/* Whether the order of two events can matter. A timed event may move the clock, which any other
 * event may read. */
static inline bool rb_dependent(const struct rb_event *a, const struct rb_event *b) {
    return a->timed || b->timed || rb_conflict(a, b);
}

/* Adds to each step's `wanted` the threads that must also be tried there. */
void rb_dpor(const struct rb_dpor_history *history, rb_allocator *allocate);

#endif
