#include "scheduler/strategy/profile.h"
#include "scheduler/strategy/access_log.h"

enum {
    LOGS_AFTER_NEWS = 2,
    MIXED_RATIO = 4 /* uncontested events for each contested one that make a place `mixed` */
};

/* One place in one schedule. */
struct sighting {
    uint32_t contested, uncontested; /* events */
    uint32_t threads;                /* that made contested ones */
    uint64_t thread_bits;
    uint32_t traffic;
};

static uint32_t find_place(const struct rb_profile *profile, uint32_t key) {
    return profile->slots[rb_place_slot(profile, key)] - 1U;
}

static void add_places(struct rb_profile *profile, const struct rb_access_log *log) {
    for (uint32_t i = 0; i < log->touch_count; i++) {
        const struct rb_logged_touch *touch = &log->touches[i];
        uint16_t *slot = &profile->slots[rb_place_slot(profile, touch->key)];
        rb_filter_add(&profile->logged, touch->key);
        if (!touch->contested || *slot || profile->place_count == RB_MAX_PLACES)
            continue;
        profile->places[profile->place_count] =
            (struct rb_place){.key = touch->key,
                              .group = (uint16_t)profile->place_count,
                              .writes = touch->writes,
                              .is_plain_write = touch->op == RB_OP_WRITE};
        *slot = (uint16_t)++profile->place_count;
    }
}

/* Adds up the contested events on one object in `counts`, by thread, and returns the most. */
static uint32_t count_by_thread(const struct rb_access_log *log,
                                const struct rb_logged_touch *first, uint32_t *counts) {
    uint32_t most = 0;
    for (const struct rb_logged_touch *touch = first; touch; touch = rb_next_touch(log, touch))
        if (touch->contested && (counts[touch->thread] += touch->count) > most)
            most = counts[touch->thread];
    return most;
}

/* Moves an object's counts into the census, and leaves `counts` zero. */
static void tally(struct rb_census *census, const struct rb_access_log *log,
                  const struct rb_logged_touch *first, uint32_t *counts) {
    for (const struct rb_logged_touch *touch = first; touch; touch = rb_next_touch(log, touch)) {
        if (census && counts[touch->thread] && census->tally_count < RB_MAX_TALLIES &&
            touch->thread < RB_MAX_LINEAGE)
            census->tallies[census->tally_count++] =
                (struct rb_tally){touch->object, touch->thread, counts[touch->thread]};
        counts[touch->thread] = 0;
    }
}

static void sight_object(struct rb_profile *profile, struct rb_access_log *log,
                         const struct rb_logged_touch *first, uint32_t traffic,
                         struct sighting *sightings) {
    uint32_t group = RB_NONE;
    for (const struct rb_logged_touch *touch = first; touch; touch = rb_next_touch(log, touch)) {
        uint32_t index = find_place(profile, touch->key);
        if (index == RB_NONE)
            continue;
        struct rb_place *place = &profile->places[index];
        struct sighting *sighting = &sightings[index];
        if (!touch->contested) {
            sighting->uncontested += touch->count;
            continue;
        }
        rb_filter_add(&profile->contested, touch->object);
        if (group == RB_NONE)
            group = place->group;
        place->group = (uint16_t)group;
        sighting->contested += touch->count;
        sighting->thread_bits |= UINT64_C(1) << touch->thread % RB_THREAD_BITS;
        if (traffic > sighting->traffic)
            sighting->traffic = traffic;
        if (rb_draw_below(&log->generator, ++sighting->threads) == 0)
            place->witness = (uint16_t)touch->thread;
    }
}

static uint32_t blend(uint32_t old, uint32_t new) {
    return old ? (uint32_t)(((uint64_t)old + new + 1) / 2) : new;
}

static void update_place(struct rb_place *place, const struct sighting *sighting,
                         uint32_t thread_count) {
    uint32_t threads = (uint32_t)__builtin_popcountll(sighting->thread_bits);
    if (threads == RB_THREAD_BITS)
        threads = thread_count;
    uint32_t visits = (sighting->contested + threads - 1) / threads;
    place->threads |= sighting->thread_bits;
    place->visits = blend(place->visits, visits);
    place->traffic = blend(place->traffic, visits > sighting->traffic ? visits : sighting->traffic);
    place->mixed = sighting->uncontested / MIXED_RATIO >= sighting->contested;
}

static void start_census(struct rb_census *census, const struct rb_access_log *log) {
    census->tally_count = 0;
    census->thread_count = log->thread_count < RB_MAX_LINEAGE ? log->thread_count : RB_MAX_LINEAGE;
    __builtin_memset(census->lineage, 0, census->thread_count * sizeof *census->lineage);
    for (uint32_t thread = census->thread_count - 1; thread; thread--) {
        struct rb_lineage *parent = &census->lineage[log->threads[thread].parent];
        census->lineage[thread].sibling = parent->child;
        parent->child = (uint16_t)thread;
    }
}

static void absorb(struct rb_profile *profile, struct rb_access_log *log, bool failed) {
    if (log->thread_count > profile->thread_count)
        profile->thread_count = log->thread_count;
    rb_access_log_judge(log);
    add_places(profile, log);

    /* A schedule that failed was cut short, so its counts are low. */
    struct rb_census *census = &profile->census;
    if (failed && census->tally_count)
        census = NULL;
    else
        start_census(census, log);

    struct sighting *sightings = log->allocate(profile->place_count * sizeof *sightings);
    uint32_t *counts = log->allocate(log->thread_count * sizeof *counts);
    for (uint32_t i = 0; i < log->touch_count; i++) {
        const struct rb_logged_touch *first = &log->touches[i];
        if (!first->leads)
            continue;
        sight_object(profile, log, first, count_by_thread(log, first, counts), sightings);
        tally(census, log, first, counts);
    }
    for (uint32_t i = 0; i < profile->place_count; i++)
        if (sightings[i].contested)
            update_place(&profile->places[i], &sightings[i], log->thread_count);
}

bool rb_learn_profile(void *memory, void *state, const struct rb_outcome *outcome) {
    struct rb_profile *profile = memory;
    struct rb_access_log *log = *(struct rb_access_log **)state;
    if (outcome->new_points || outcome->new_pairs)
        profile->logs_due = LOGS_AFTER_NEWS;
    else if (log && profile->logs_due)
        profile->logs_due--;
    if (log && log->touch_count)
        absorb(profile, log, outcome->failed);
    return true;
}

uint32_t rb_draw_place(const struct rb_profile *profile, uint64_t *generator) {
    if (!profile->place_count)
        return RB_NONE;
    uint32_t way = rb_draw_below(generator, 4);
    if (way == 0)
        return rb_draw_below(generator, profile->place_count);
    uint32_t chosen = 0, total = 0;
    for (uint32_t i = 0; i < profile->place_count; i++) {
        const struct rb_place *place = &profile->places[i];
        uint32_t weight = 1 + (1U << 20) / place->visits / (way == 1 ? 1 : place->traffic);
        if (rb_draw_below(generator, total += weight) < weight)
            chosen = i;
    }
    return chosen;
}
