#include "scheduler/strategy/stops.h"
#include "scheduler/strategy/thrift.h"

enum {
    WAITING = 0,     /* the rank of a thread at a stop */
    QUIET_RATIO = 6, /* a place is busy if it has more than this many times a sample's events */
    COUNTERS = 256,
    NOVEL_STOPS = 8
};

static void add_stop(struct rb_stops *stops, uint32_t index, uint32_t visit) {
    const struct rb_place *place = &stops->profile->places[index];
    stops->visits[index] = visit;
    for (uint64_t bits = place->threads; bits; bits &= bits - 1)
        stops->expected[__builtin_ctzll(bits)] += visit == RB_NONE ? place->visits : 1;
    if (visit != RB_NONE && !stops->counters)
        stops->counters = stops->ranks.allocate(COUNTERS * sizeof *stops->counters);
}

static void pick_places(struct rb_stops *stops, enum rb_scope scope) {
    const struct rb_profile *profile = stops->profile;
    uint64_t *generator = &stops->generator;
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
            add_stop(stops, i, RB_NONE);
        else if (busy_visit == ANY)
            add_stop(stops, i, 1 + rb_draw_below(generator, place->visits));
        else if (busy_visit < ANY)
            add_stop(stops, i, busy_visit == FIRST ? 1 : place->visits);
    }
}

/* Threads are drawn through places, so the one thread that runs its own code is as likely a pick as
 * all of those that share theirs. */
static void pick_cast(struct rb_stops *stops) {
    static const uint8_t sizes[] = {0, 0, 2, 2, 2, 3, 3, RB_MAX_CAST};
    const struct rb_profile *profile = stops->profile;
    uint64_t *generator = &stops->generator;
    uint32_t size = sizes[rb_draw_below(generator, sizeof sizes)];
    for (uint32_t tries = 0; stops->cast_size < size; tries++) {
        uint32_t thread = tries < 3 * size
                              ? profile->places[rb_draw_place(profile, generator)].witness
                              : rb_draw_below(generator, profile->thread_count);
        if (!stops->cast_size || rb_is_extra(stops, thread))
            stops->cast[stops->cast_size++] = thread;
    }
    stops->extras_first = rb_draw_below(generator, 4) == 0;
}

void rb_stops_pick(struct rb_stops *stops, const struct rb_profile *profile,
                   const struct rb_schedule *schedule, enum rb_scope scope) {
    stops->generator = rb_mix(rb_mix(schedule->seed));
    stops->profile = profile;
    stops->ranks.allocate = schedule->allocate;
    if (!profile->place_count)
        return;
    stops->visits = schedule->allocate(profile->place_count * sizeof *stops->visits);
    pick_places(stops, scope);
    stops->novel_stops_left = NOVEL_STOPS;
    if (profile->thread_count > RB_MAX_CAST)
        pick_cast(stops);
}

static bool is_stop(struct rb_stops *stops, const struct rb_event *event) {
    if (event->op == RB_OP_EXIT || event->stalls)
        return true;
    uint32_t place = rb_place_of(stops->profile, event);
    if (place == RB_NONE) {
        bool novel = stops->novel_stops_left && rb_is_novel(stops->profile, event);
        stops->novel_stops_left -= novel;
        return novel;
    }
    if (!stops->visits[place] || (stops->extras_first && rb_is_extra(stops, event->thread)))
        return false;
    if (stops->visits[place] == RB_NONE)
        return true;
    uint32_t *counter = &stops->counters[rb_mix((uint64_t)place << 32 | event->thread) % COUNTERS];
    return ++*counter == stops->visits[place];
}

uint32_t rb_stops_runner(struct rb_stops *stops, const struct rb_point *point) {
    rb_ranks_update(&stops->ranks, point, &stops->generator);
    for (;;) {
        uint32_t leader = rb_ranks_leader(&stops->ranks, point);
        const struct rb_event *event = point->offered[leader];
        if (stops->ranks.of[event->thread] <= WAITING)
            return RB_NONE;
        if (!is_stop(stops, event) ||
            (rb_is_routine(stops->profile, event) && !rb_may_look(&stops->looks, point)))
            return leader;
        rb_ranks_set(&stops->ranks, event->thread, WAITING);
    }
}

void rb_stops_release(struct rb_stops *stops, uint32_t thread) {
    rb_ranks_set(&stops->ranks, thread, rb_draw_rank(&stops->generator));
}
