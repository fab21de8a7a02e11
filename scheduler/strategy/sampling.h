/* Partial-order sampling, for rb_strategy_pos and the strategies that steer it. */
#ifndef RB_SAMPLING_H
#define RB_SAMPLING_H

#include "scheduler/strategy/vector.h"

struct rb_sampling {
    uint64_t generator;
    rb_allocator *allocate;
    uint32_t *priorities; /* of each thread's pending event; 0 until it is drawn */
    uint32_t capacity;
};

/* Sorts a pending event into a class. An event runs only if none of a higher class is offered. */
typedef uint32_t rb_urgency(void *context, const struct rb_event *event);

/* Whether nothing is gained by running another thread just before this event. */
static inline bool rb_is_formality(const struct rb_event *event) {
    return !event->stalls && (event->op == RB_OP_START || event->op == RB_OP_END ||
                              event->op == RB_OP_JOIN || event->op == RB_OP_FENCE);
}

/* The index of the offered event with the highest priority. Those that it conflicts with will draw
 * theirs again. `urgency` may be NULL. */
static inline uint32_t rb_sample(struct rb_sampling *sampling, const struct rb_point *point,
                                 rb_urgency *urgency, void *context) {
    sampling->priorities = rb_grow(sampling->allocate, sampling->priorities, &sampling->capacity,
                                   point->thread_count, sizeof *sampling->priorities);
    uint32_t best = 0;
    uint64_t highest = 0;
    for (uint32_t i = 0; i < point->offered_count; i++) {
        const struct rb_event *event = point->offered[i];
        if (rb_is_formality(event))
            return i;
        uint32_t *priority = &sampling->priorities[event->thread];
        if (!*priority)
            *priority = (uint32_t)rb_draw(&sampling->generator) | 1;
        uint64_t rank = (uint64_t)(urgency ? urgency(context, event) : 0) << 32 | *priority;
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
