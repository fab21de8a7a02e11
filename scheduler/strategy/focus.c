/* Shrinks the program to a few places and a few threads, and samples the orders of those evenly.
 *
 * A schedule picks some contested places as stops. A thread runs undisturbed from one stop to the
 * next. When all wait at stops, one is drawn in proportion to the stops that it has left, which
 * makes every order of the stops equally likely, as in SURW. Among many threads, only a small cast
 * takes part in the draw; the others wait for it, or go before it.
 */
#include "scheduler/strategy/profile.h"
#include "scheduler/strategy/ranks.h"
#include "scheduler/strategy/strategies.h"

enum { MAX_CAST = 4, PARKED = 0 /* the rank of a thread at a stop */ };

enum stopping { NEVER, ALWAYS, THINLY /* at a thread's first visit, and at about one more */ };

struct stop {
    uint64_t visitors;
    enum stopping stopping;
};

struct thread {
    uint32_t stops_made;
};

struct state {
    uint64_t generator;
    const struct rb_profile *profile;
    struct rb_survey *survey;
    struct rb_ranks ranks;
    struct stop *stops; /* by place */
    struct thread *threads;
    uint32_t capacity;
    uint32_t cast[MAX_CAST], cast_size; /* 0: every thread */
    bool extras_first;
    uint32_t expected_stops[RB_THREAD_BITS];
};

static void add_stop(struct state *state, uint32_t index, enum stopping stopping) {
    const struct rb_place *place = &state->profile->places[index];
    if (stopping == THINLY && place->visits <= 2)
        stopping = ALWAYS;
    state->stops[index].stopping = stopping;
    for (uint64_t bits = place->threads; bits; bits &= bits - 1)
        state->expected_stops[__builtin_ctzll(bits)] += stopping == ALWAYS ? place->visits : 2;
}

static void pick_stops(struct state *state) {
    const struct rb_profile *profile = state->profile;
    uint64_t *generator = &state->generator;
    const struct rb_place *model = &profile->places[rb_draw_place(profile, generator)];
    const struct rb_place *second = &profile->places[rb_draw_place(profile, generator)];
    /* Places up to a few times as busy as the model count as quiet. */
    bool by_traffic = rb_draw_below(generator, 3) == 0;
    uint64_t quiet = 4 * (uint64_t)(by_traffic ? model->traffic : model->visits);
    bool thin_the_busy = rb_draw_below(generator, 3) == 0;
    enum { ALL, TWO_OBJECTS, HALF } scope = rb_draw_below(generator, 3);

    for (uint32_t i = 0; i < profile->place_count; i++) {
        const struct rb_place *place = &profile->places[i];
        if (scope == TWO_OBJECTS && place->group != model->group && place->group != second->group)
            continue;
        if (scope == HALF && place != model && rb_draw_below(generator, 2))
            continue;
        if ((by_traffic ? place->traffic : place->visits) <= quiet)
            add_stop(state, i, ALWAYS);
        else if (thin_the_busy)
            add_stop(state, i, THINLY);
    }
}

static bool in_cast(const struct state *state, uint32_t thread) {
    for (uint32_t i = 0; i < state->cast_size; i++)
        if (state->cast[i] == thread)
            return true;
    return false;
}

/* Threads are drawn through places, so the one thread that runs its own code is as likely a pick as
 * all of those that share theirs. */
static void pick_cast(struct state *state) {
    const struct rb_profile *profile = state->profile;
    uint64_t *generator = &state->generator;
    static const uint8_t sizes[] = {0, 0, 2, 2, 2, 3, 3, MAX_CAST};
    uint32_t size = sizes[rb_draw_below(generator, sizeof sizes)];
    if (profile->thread_count <= MAX_CAST)
        return;
    for (uint32_t tries = 0; state->cast_size < size; tries++) {
        uint32_t thread = tries < 2 * size
                              ? profile->places[rb_draw_place(profile, generator)].witness
                              : rb_draw_below(generator, profile->thread_count);
        if (!in_cast(state, thread))
            state->cast[state->cast_size++] = thread;
    }
    state->extras_first = rb_draw_below(generator, 4) == 0;
}

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->generator = rb_mix(schedule->seed);
    state->profile = memory;
    state->survey = rb_survey_begin(memory, schedule);
    state->ranks.allocate = schedule->allocate;
    if (state->profile->place_count) {
        state->stops = schedule->allocate(state->profile->place_count * sizeof *state->stops);
        pick_stops(state);
        pick_cast(state);
    }
    return state;
}

static bool is_extra(const struct state *state, uint32_t thread) {
    return state->cast_size && !in_cast(state, thread);
}

static bool is_stop(struct state *state, const struct rb_event *event) {
    if (event->op == RB_OP_EXIT || event->stalls)
        return true;
    uint32_t place = rb_place_of(state->profile, event);
    if (place == RB_NONE || (state->extras_first && is_extra(state, event->thread)))
        return false;
    struct stop *stop = &state->stops[place];
    if (stop->stopping != THINLY)
        return stop->stopping == ALWAYS;
    uint64_t visitors = stop->visitors;
    stop->visitors |= UINT64_C(1) << event->thread % RB_THREAD_BITS;
    return visitors != stop->visitors ||
           rb_draw_below(&state->generator, state->profile->places[place].visits) == 0;
}

/* The index of the parked thread that goes on. */
static uint32_t draw_parked(struct state *state, const struct rb_point *point) {
    uint32_t chosen = RB_NONE, total = 0;
    for (uint32_t i = 0; i < point->offered_count; i++) {
        uint32_t number = point->offered[i]->thread;
        if (is_extra(state, number))
            continue;
        uint32_t expected = state->expected_stops[number % RB_THREAD_BITS];
        uint32_t made = state->threads[number].stops_made;
        uint32_t weight = expected > made ? expected - made : 1;
        if (rb_draw_below(&state->generator, total += weight) < weight)
            chosen = i;
    }
    return chosen != RB_NONE ? chosen : rb_draw_below(&state->generator, point->offered_count);
}

static uint32_t next_thread(struct state *state, const struct rb_point *point) {
    for (;;) {
        uint32_t leader = rb_ranks_leader(&state->ranks, point);
        const struct rb_event *event = point->offered[leader];
        if (state->ranks.of[event->thread] <= PARKED)
            break;
        if (!is_stop(state, event))
            return leader;
        rb_ranks_set(&state->ranks, event->thread, PARKED);
    }
    uint32_t chosen = draw_parked(state, point), thread = point->offered[chosen]->thread;
    state->threads[thread].stops_made++;
    rb_ranks_set(&state->ranks, thread, RB_FIRST_RANK + (int64_t)(rb_draw(&state->generator) >> 2));
    return chosen;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    rb_ranks_update(&state->ranks, point, &state->generator);
    state->threads = rb_grow(state->ranks.allocate, state->threads, &state->capacity,
                             point->thread_count, sizeof *state->threads);
    return rb_surveyed(state->survey, point, next_thread(state, point));
}

static bool learn(void *memory, void *opaque, const struct rb_outcome *outcome) {
    struct state *state = opaque;
    rb_profile_learn(memory, state->survey, outcome);
    return true;
}

const struct rb_strategy rb_strategy_focus = {
    .version = RB_STRATEGY_VERSION,
    .name = "focus",
    .memory_size = sizeof(struct rb_profile),
    .begin = begin,
    .choose = choose,
    .learn = learn,
};
