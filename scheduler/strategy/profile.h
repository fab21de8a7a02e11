/* What a block has learned of where its threads contend.
 *
 * A place is a site together with the calls that led to it. An object is contested if two threads
 * touch it, one writes, and creating and joining threads does not order them. The profile holds
 * only places that touch contested objects, so private work costs the search nothing.
 */
#ifndef RB_PROFILE_H
#define RB_PROFILE_H

#include "scheduler/strategy/vector.h"

enum {
    RB_MAX_PLACES = 2048, /* later ones are left to the strategies that need no profile */
    RB_PLACE_SLOTS = 2 * RB_MAX_PLACES,
    RB_FILTER_BITS = 1 << 15,
    RB_MAX_TALLIES = 1024,
    RB_MAX_LINEAGE = 1024,
    RB_THREAD_BITS = 64,
    RB_ROUTINE_VISITS = 8
};

struct rb_place {
    uint64_t threads; /* who has come here: bit n stands for each thread n modulo RB_THREAD_BITS */
    uint32_t key;
    uint32_t visits;  /* by the thread that comes most often, in a typical schedule */
    uint32_t traffic; /* the same, but counting every place that touches the object */
    uint16_t witness; /* one thread that came here lately */
    uint16_t group;   /* equal for places that touch one object */
    bool writes;
    bool is_plain_write; /* which is a point only because it races */
    uint8_t ambushes;    /* that have been laid for it */
    bool mixed;          /* most objects that it touches are not contested */
};

/* How often one thread touched one contested object. */
struct rb_tally {
    uint64_t object;
    uint32_t thread, count;
};

/* A thread's first child and next sibling, or 0. Numbers vary between schedules; this tree less. */
struct rb_lineage {
    uint16_t child, sibling;
};

/* One schedule in figures. The tallies of an object are adjacent. */
struct rb_census {
    uint32_t tally_count, thread_count;
    struct rb_tally tallies[RB_MAX_TALLIES];
    struct rb_lineage lineage[RB_MAX_LINEAGE];
};

/* A set of numbers, which may also claim a few that were never added. */
struct rb_filter {
    uint64_t words[RB_FILTER_BITS / 64];
};

struct rb_profile {
    uint32_t place_count;
    uint32_t thread_count;          /* the most in one schedule */
    uint32_t logs_due;              /* since the program last did something new */
    uint16_t slots[RB_PLACE_SLOTS]; /* a hash table of indices in `places`, counted from 1 */
    struct rb_filter contested;     /* objects */
    struct rb_filter logged;        /* the keys of places, contested or not */
    struct rb_place places[RB_MAX_PLACES];
    struct rb_census census;
};

static inline uint32_t rb_hash32(uint64_t bits) {
    return (uint32_t)((bits * 0x9e3779b97f4a7c15U) >> 32);
}

static inline uint32_t rb_place_key(const struct rb_event *event) {
    /* One call of pthread_cond_wait is several events at one site. */
    return rb_hash32((uint64_t)event->context << 32 | event->site) + event->op;
}

/* The slot that holds this key, or the empty one that would. */
static inline uint32_t rb_place_slot(const struct rb_profile *profile, uint32_t key) {
    uint32_t slot = key % RB_PLACE_SLOTS;
    while (profile->slots[slot] && profile->places[profile->slots[slot] - 1].key != key)
        slot = (slot + 1) % RB_PLACE_SLOTS;
    return slot;
}

static inline void rb_filter_add(struct rb_filter *filter, uint64_t number) {
    uint32_t bit = rb_mix(number) % RB_FILTER_BITS;
    filter->words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline bool rb_filter_has(const struct rb_filter *filter, uint64_t number) {
    uint32_t bit = rb_mix(number) % RB_FILTER_BITS;
    return filter->words[bit / 64] >> bit % 64 & 1;
}

/* Whether an event has an object, other than a thread. */
static inline bool rb_touches_data(const struct rb_event *event) {
    return (event->size || event->range_count) && event->op != RB_OP_CREATE &&
           event->op != RB_OP_START && event->op != RB_OP_END && event->op != RB_OP_JOIN;
}

/* Whether an event is at a place that no log has met. A rare path deserves a close look. */
static inline bool rb_is_novel(const struct rb_profile *profile, const struct rb_event *event) {
    return !rb_filter_has(&profile->logged, rb_place_key(event)) && rb_touches_data(event) &&
           event->op != RB_OP_UNLOCK;
}

/* The index of an event's place, or RB_NONE if the event is not known to be contested. */
static inline uint32_t rb_place_of(const struct rb_profile *profile, const struct rb_event *event) {
    uint32_t place = profile->slots[rb_place_slot(profile, rb_place_key(event))] - 1U;
    if (place == RB_NONE || !profile->places[place].mixed)
        return place;
    return rb_filter_has(&profile->contested, event->object) ? place : RB_NONE;
}

/* Whether threads come to this event's place too often for each visit to deserve a decision. */
static inline bool rb_is_routine(const struct rb_profile *profile, const struct rb_event *event) {
    uint32_t place = rb_place_of(profile, event);
    return place != RB_NONE && profile->places[place].visits > RB_ROUTINE_VISITS;
}

/* A random place, or RB_NONE if there is none. Mostly it favours those that threads seldom visit,
 * on objects that they seldom touch: a rare bug is more often there than in a busy loop. */
uint32_t rb_draw_place(const struct rb_profile *profile, uint64_t *generator);

/* ambush.c: a write that is yet to be ambushed, or RB_NONE. */
uint32_t rb_place_to_ambush(const struct rb_profile *profile, uint64_t seed);

/* The record of one schedule, from which the profile learns. */
struct rb_access_log;

/* Returns NULL, which the other functions accept, if this schedule is not worth the time. */
struct rb_access_log *rb_access_log_begin(const struct rb_profile *profile,
                                          const struct rb_schedule *schedule);
void rb_access_log_point(struct rb_access_log *log, const struct rb_point *point, uint32_t chosen);

/* The `learn` of a strategy whose memory starts with a profile, and whose state starts with the
 * pointer to its log. */
bool rb_learn_profile(void *memory, void *state, const struct rb_outcome *outcome);

/* Shows the log a point and the index that was chosen there. Returns that index. */
static inline uint32_t rb_logged(struct rb_access_log *log, const struct rb_point *point,
                                 uint32_t chosen) {
    if (log)
        rb_access_log_point(log, point, chosen);
    return chosen;
}

#endif
