/* Strict priorities among threads, drawn at random as the threads appear. */
#ifndef RB_RANKS_H
#define RB_RANKS_H

#include "scheduler/strategy/vector.h"

struct rb_ranks {
    rb_allocator *allocate;
    int64_t *of; /* by thread: above RB_FIRST_RANK at first, below 0 once sunk */
    uint32_t capacity, count;
    int64_t lowest;
    /* The last answer, which stands while no thread's rank or readiness changes. */
    uint32_t leader, offered_count;
};

/* The ranks from 0 up to this one are the caller's to give. */
enum { RB_FIRST_RANK = 64 };

static inline int64_t rb_draw_rank(uint64_t *generator) {
    return RB_FIRST_RANK + (int64_t)(rb_draw(generator) >> 2);
}

static inline void rb_ranks_set(struct rb_ranks *ranks, uint32_t thread, int64_t rank) {
    ranks->of[thread] = rank;
    ranks->offered_count = 0;
}

/* Puts a thread below all others. */
static inline void rb_ranks_sink(struct rb_ranks *ranks, uint32_t thread) {
    rb_ranks_set(ranks, thread, --ranks->lowest);
}

/* Ranks new threads, and sinks one that spins, since it may be waiting for a lower one. */
static inline void rb_ranks_update(struct rb_ranks *ranks, const struct rb_point *point,
                                   uint64_t *generator) {
    ranks->of = rb_grow_array(ranks->allocate, ranks->of, &ranks->capacity, point->thread_count,
                              sizeof *ranks->of);
    while (ranks->count < point->thread_count)
        rb_ranks_set(ranks, ranks->count++, rb_draw_rank(generator));
    if (point->yielder != RB_NONE)
        rb_ranks_sink(ranks, point->yielder);
}

/* The index of the offered thread with the highest rank. */
static inline uint32_t rb_ranks_leader(struct rb_ranks *ranks, const struct rb_point *point) {
    if (point->current != RB_NONE && point->offered_count == ranks->offered_count &&
        point->offered[point->current]->thread == ranks->leader)
        return point->current;
    uint32_t best = 0;
    int64_t highest = INT64_MIN;
    for (uint32_t i = 0; i < point->offered_count; i++) {
        int64_t rank = ranks->of[point->offered[i]->thread];
        if (rank > highest) {
            highest = rank;
            best = i;
        }
    }
    ranks->leader = point->offered[best]->thread;
    ranks->offered_count = point->offered_count;
    return best;
}

#endif
