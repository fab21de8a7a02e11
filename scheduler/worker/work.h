/* The request in hand, and how far it has come. All the worker's processes share it. */
#ifndef RB_WORKER_WORK_H
#define RB_WORKER_WORK_H

#include "scheduler/decide/follow.h"

#include <stdatomic.h>

/* The supervisor and the schedule in hand also write the first five. */
extern struct rb_work {
    /* Counts beginnings and ends of schedules, so it is odd while one runs. */
    atomic_uint phase;
    atomic_bool flush_due;
    bool gave_up_restoring;
    bool stays_early; /* a later snapshot could not be restored */
    _Atomic long output_start;
    bool is_replay;
    bool has_near_plan;
    uint32_t flags;
    uint32_t index; /* of the schedule in hand */
    uint32_t count;
    uint64_t first_seed;
    uint32_t stack_count;
    uint32_t *stack_events;
    struct rb_given_plan plan;
    struct rb_given_plan near_plan;
    uint32_t order_count;
    struct rb_atomic_order *orders;
    uint32_t searches_used;
    uint64_t exhausted_searches; /* a bit for each child's, since the first process last moved on */
} * rb_work;

/* The strategy of blocks. NULL under '--scheduler threads'. */
extern const struct rb_strategy *rb_strategy;

/* Whether it is loaded from a file. */
bool rb_strategy_is_plugin(void);

/* Each program of a schedule has a *search* of its own, in the order in which they begin. Those
 * past the last share one, which learns nothing. */
extern uint32_t rb_last_search;
void *rb_search_memory(uint32_t search);
void rb_forget_search(uint32_t search);

void rb_work_init(void);

/* Returns when a schedule is in hand, reading requests as needed. */
void rb_work_await(void);

/* The schedule in hand has been reported. `exhausted`: the strategy has no other. */
void rb_work_advance(bool exhausted);

static inline bool rb_work_is_last(void) {
    return rb_work->index + 1 == rb_work->count;
}

/* Whether the schedule in hand sends its plan even if it passes. A sample is late enough in its
 * block that running it again costs a search little. */
static inline bool rb_work_wants_plan(void) {
    return rb_work->is_replay || (rb_work->flags & RB_SEND_PLAN && rb_work_is_last()) ||
           (rb_work->flags & RB_SEND_SAMPLE && (rb_work->index == 7 || rb_work->index == 127));
}

/* Whether the schedule in hand sends replies as it runs, and so must run only once. */
static inline bool rb_work_is_observed(void) {
    return rb_work->stack_count || (rb_work->flags & RB_LOG_EVENTS && rb_work_is_last());
}

#endif
