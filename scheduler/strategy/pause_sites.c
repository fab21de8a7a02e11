#include "scheduler/strategy/pause_sites.h"
#include "scheduler/strategy/scan_budget.h"

enum {
    WAITING = 0,     /* the rank of a thread at a pause */
    QUIET_RATIO = 6, /* a place is busy if it has more than this many times a sample's events */
    COUNTERS = 256,
    NOVEL_STOPS = 8
};

static void add_stop(struct rb_pause_sites *pauses, uint32_t index, uint32_t visit) {
    const struct rb_place *place = &pauses->profile->places[index];
    pauses->visits[index] = visit;
    for (uint64_t bits = place->threads; bits; bits &= bits - 1)
        pauses->expected[__builtin_ctzll(bits)] += visit == RB_NONE ? place->visits : 1;
    if (visit != RB_NONE && !pauses->counters)
        pauses->counters = pauses->ranks.allocate(COUNTERS * sizeof *pauses->counters);
}

static void pick_places(struct rb_pause_sites *pauses, enum rb_scope scope) {
    const struct rb_profile *profile = pauses->profile;
    uint64_t *generator = &pauses->generator;
    const struct rb_place *sample = &profile->places[rb_draw_place(profile, generator)];
    const struct rb_place *second = scope == RB_SCOPE_TWO_OBJECTS
                                        ? &profile->places[rb_draw_place(profile, generator)]
                                        : sample;
    bool by_traffic = rb_draw_below(generator, 2);
    uint64_t quiet = QUIET_RATIO * (uint64_t)(by_traffic ? sample->traffic : sample->visits);
    /* The first and last rounds of a loop are the ones that differ. */
    enum { FIRST, LAST, ANY, NO_VISIT } busy_visit = rb_draw_below(generator, 2 * NO_VISIT);

    for (uint32_t i = 0; i < profile->place_count; i++) {
        const struct rb_place *place = &profile->places[i];
        if (scope == RB_SCOPE_TWO_OBJECTS && place->group != sample->group &&
            place->group != second->group)
            continue;
        if (scope == RB_SCOPE_HALF && place != sample && rb_draw_below(generator, 2))
            continue;
        if ((by_traffic ? place->traffic : place->visits) <= quiet)
            add_stop(pauses, i, RB_NONE);
        else if (busy_visit == ANY)
            add_stop(pauses, i, 1 + rb_draw_below(generator, place->visits));
        else if (busy_visit < ANY)
            add_stop(pauses, i, busy_visit == FIRST ? 1 : place->visits);
    }
}

/* Threads are drawn through places, so the one thread that runs its own code is as likely a pick as
 * all of those that share theirs. */
static void pick_cast(struct rb_pause_sites *pauses) {
    static const uint8_t sizes[] = {0, 0, 2, 2, 2, 3, 3, RB_MAX_CAST};
    const struct rb_profile *profile = pauses->profile;
    uint64_t *generator = &pauses->generator;
    uint32_t size = sizes[rb_draw_below(generator, sizeof sizes)];
    for (uint32_t tries = 0; pauses->cast_size < size; tries++) {
        uint32_t thread = tries < 3 * size
                              ? profile->places[rb_draw_place(profile, generator)].witness
                              : rb_draw_below(generator, profile->thread_count);
        if (!pauses->cast_size || rb_is_extra(pauses, thread))
            pauses->cast[pauses->cast_size++] = thread;
    }
    pauses->extras_first = rb_draw_below(generator, 4) == 0;
}

void rb_pause_sites_pick(struct rb_pause_sites *pauses, const struct rb_profile *profile,
                         const struct rb_schedule *schedule, enum rb_scope scope) {
    pauses->generator = rb_mix(rb_mix(schedule->seed));
    pauses->profile = profile;
    pauses->ranks.allocate = schedule->allocate;
    if (!profile->place_count)
        return;
    pauses->visits = schedule->allocate(profile->place_count * sizeof *pauses->visits);
    pick_places(pauses, scope);
    pauses->novel_pauses_left = NOVEL_STOPS;
    if (profile->thread_count > RB_MAX_CAST)
        pick_cast(pauses);
}

static bool is_stop(struct rb_pause_sites *pauses, const struct rb_event *event) {
    if (event->op == RB_OP_EXIT || event->stalls)
        return true;
    uint32_t place = rb_place_of(pauses->profile, event);
    if (place == RB_NONE) {
        bool novel = pauses->novel_pauses_left && rb_is_novel(pauses->profile, event);
        pauses->novel_pauses_left -= novel;
        return novel;
    }
    if (!pauses->visits[place] || (pauses->extras_first && rb_is_extra(pauses, event->thread)))
        return false;
    if (pauses->visits[place] == RB_NONE)
        return true;
    uint32_t *counter = &pauses->counters[rb_mix((uint64_t)place << 32 | event->thread) % COUNTERS];
    return ++*counter == pauses->visits[place];
}

uint32_t rb_pause_sites_runner(struct rb_pause_sites *pauses, const struct rb_point *point) {
    rb_ranks_update(&pauses->ranks, point, &pauses->generator);
    for (;;) {
        uint32_t leader = rb_ranks_leader(&pauses->ranks, point);
        const struct rb_event *event = point->offered[leader];
        if (pauses->ranks.of[event->thread] <= WAITING)
            return RB_NONE;
        if (!is_stop(pauses, event) ||
            (rb_is_routine(pauses->profile, event) && !rb_may_scan(&pauses->scans, point)))
            return leader;
        rb_ranks_set(&pauses->ranks, event->thread, WAITING);
    }
}

void rb_pause_sites_release(struct rb_pause_sites *pauses, uint32_t thread) {
    rb_ranks_set(&pauses->ranks, thread, rb_draw_rank(&pauses->generator));
}
