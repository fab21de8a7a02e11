/* Shrinks a program to a few places and a few threads, for one schedule.
 *
 * Some contested places are picked as stops, and a thread runs undisturbed from one stop to the
 * next. What is left to decide is who goes on when all wait at stops. Among many threads, only a
 * small cast takes part in that; the others, the extras, go after it or before it.
 */
#ifndef RB_STOPS_H
#define RB_STOPS_H

#include "scheduler/strategy/profile.h"
#include "scheduler/strategy/ranks.h"

enum { RB_MAX_CAST = 4 };

enum rb_scope {
    RB_SCOPE_ALL,
    RB_SCOPE_TWO_OBJECTS,
    RB_SCOPE_HALF /* each place by the toss of a coin */
};

struct rb_stops {
    uint64_t generator;
    const struct rb_profile *profile;
    struct rb_ranks ranks;
    uint32_t *visits;   /* by place: which of a thread's visits stops it, from 1; RB_NONE for all */
    uint32_t *counters; /* visits so far, by a hash of place and thread; NULL if none is needed */
    uint32_t cast[RB_MAX_CAST], cast_size; /* 0: every thread */
    bool extras_first;
    uint64_t looks;
    uint32_t novel_stops_left;
    uint32_t expected[RB_THREAD_BITS]; /* the stops that a thread makes in a typical schedule */
};

/* Fills zeroed `stops`. The busy places in the scope are left out, or stop a thread once. */
void rb_stops_pick(struct rb_stops *stops, const struct rb_profile *profile,
                   const struct rb_schedule *schedule, enum rb_scope scope);

/* The index of an offered thread that is between stops, or RB_NONE if all of them wait. */
uint32_t rb_stops_runner(struct rb_stops *stops, const struct rb_point *point);

/* Lets a waiting thread go on to its next stop. */
void rb_stops_release(struct rb_stops *stops, uint32_t thread);

static inline bool rb_is_extra(const struct rb_stops *stops, uint32_t thread) {
    for (uint32_t i = 0; i < stops->cast_size; i++)
        if (stops->cast[i] == thread)
            return false;
    return stops->cast_size != 0;
}

#endif
