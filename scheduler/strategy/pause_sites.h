/* Shrinks a program to a few places and a few threads, for one schedule.
 *
 * Some contested places are picked as pause sites, and a thread runs undisturbed from one pause to
 * the next. What is left to decide is who goes on when all wait at pauses. Among many threads, only
 * a small cast takes part in that; the others, the extras, go after it or before it.
 */
#ifndef RB_PAUSE_SITES_H
#define RB_PAUSE_SITES_H

#include "scheduler/strategy/profile.h"
#include "scheduler/strategy/ranks.h"

enum { RB_MAX_CAST = 4 };

enum rb_scope {
    RB_SCOPE_ALL,
    RB_SCOPE_TWO_OBJECTS,
    RB_SCOPE_HALF /* each place by the toss of a coin */
};

struct rb_pause_sites {
    uint64_t generator;
    const struct rb_profile *profile;
    struct rb_ranks ranks;
    uint32_t *visits; /* by place: which of a thread's visits pauses it, from 1; RB_NONE for all */
    uint32_t *counters; /* visits so far, by a hash of place and thread; NULL if none is needed */
    uint32_t cast[RB_MAX_CAST], cast_size; /* 0: every thread */
    bool extras_first;
    uint64_t scans;
    uint32_t novel_pauses_left;
    uint32_t expected[RB_THREAD_BITS]; /* the pauses that a thread makes in a typical schedule */
};

/* Fills zeroed `pauses`. The busy places in the scope are left out, or pause a thread once. */
void rb_pause_sites_pick(struct rb_pause_sites *pauses, const struct rb_profile *profile,
                         const struct rb_schedule *schedule, enum rb_scope scope);

/* The index of an offered thread that is between pauses, or RB_NONE if all of them wait. */
uint32_t rb_pause_sites_runner(struct rb_pause_sites *pauses, const struct rb_point *point);

/* Lets a waiting thread go on to its next pause. */
void rb_pause_sites_release(struct rb_pause_sites *pauses, uint32_t thread);

static inline bool rb_is_extra(const struct rb_pause_sites *pauses, uint32_t thread) {
    for (uint32_t i = 0; i < pauses->cast_size; i++)
        if (pauses->cast[i] == thread)
            return false;
    return pauses->cast_size != 0;
}

#endif
