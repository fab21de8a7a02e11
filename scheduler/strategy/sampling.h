/* Partial-order sampling, for rb_strategy_pos and the strategies that steer it. */
#ifndef RB_SAMPLING_H
#define RB_SAMPLING_H

#include "scheduler/strategy/scan_budget.h"
#include "scheduler/strategy/vector.h"

struct rb_sampling {
    uint64_t generator;
    rb_allocator *allocate;
    uint32_t *priorities; /* of each thread's pending event; 0 until it is drawn */
    uint32_t capacity;
    uint64_t scans;
};

static inline struct rb_sampling rb_sampling_for(const struct rb_schedule *schedule) {
    return (struct rb_sampling){.generator = rb_mix(schedule->seed),
                                .allocate = schedule->allocate};
}

/* Priorities lie below this, so a lead of this much always wins. */
enum { RB_SURE_LEAD = 1 << 24 };

/* What to add to a pending event's priority. */
typedef uint32_t rb_urgency(void *context, const struct rb_event *event);

/* Whether nothing is gained by running another thread just before this event. A fence has a range
 * if it limits what other threads' loads can miss. */
static inline bool rb_is_formality(const struct rb_event *event) {
    return !event->stalls &&
           (event->op == RB_OP_START || event->op == RB_OP_END || event->op == RB_OP_JOIN ||
            (event->op == RB_OP_FENCE && !event->range_count));
}

/* The index of the offered event with the highest priority. Those that it conflicts with will draw
 * theirs again. `urgency` may be NULL. */
static inline uint32_t rb_sample(struct rb_sampling *sampling, const struct rb_point *point,
                                 rb_urgency *urgency, void *context) {
    if (!rb_may_scan(&sampling->scans, point))
        return point->current;
    sampling->priorities =
        rb_grow_array(sampling->allocate, sampling->priorities, &sampling->capacity,
                      point->thread_count, sizeof *sampling->priorities);
    uint32_t best = 0;
    uint32_t highest = 0;
    for (uint32_t i = 0; i < point->offered_count; i++) {
        const struct rb_event *event = point->offered[i];
        if (rb_is_formality(event))
            return i;
        uint32_t *priority = &sampling->priorities[event->thread];
        if (!*priority)
            *priority = rb_draw_below(&sampling->generator, RB_SURE_LEAD) | 1;
        uint32_t rank = *priority + (urgency ? urgency(context, event) : 0);
        if (rank > highest) {
            highest = rank;
            best = i;
        }
    }
    for (uint32_t i = 0; i < point->offered_count; i++)
        if (i == best || rb_conflict(point->offered[best], point->offered[i]))
            sampling->priorities[point->offered[i]->thread] = 0;
    return best;
}

#endif
