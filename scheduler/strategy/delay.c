/* Priorities as in PCT, but a thread drops on reaching a chosen place, not at a chosen step.
 *
 * A program has far fewer contested places than steps, so a window between two statements is as
 * easy to hit among a million events as among ten. And a place can hold every thread that comes to
 * it, so a hundred threads that run the same code are no harder than one.
 */
#include "scheduler/strategy/profile.h"
#include "scheduler/strategy/ranks.h"
#include "scheduler/strategy/scan_budget.h"
#include "scheduler/strategy/strategies.h"

enum { MAX_HOLDS = 3 };

static const uint8_t hold_counts[] = {1, 1, 1, 1, 2, 2, 2, MAX_HOLDS};

struct hold {
    uint32_t place;
    uint32_t visit;  /* which of a thread's visits, from 1; 0 for all */
    uint32_t quota;  /* how many more times it may hold a thread */
    uint32_t thread; /* the only one that it holds, or RB_NONE */
};

struct thread {
    uint32_t visits[MAX_HOLDS];
    bool examined; /* its pending event has been held up to the holds */
};

struct state {
    struct rb_access_log *log; /* first, for rb_learn_profile */
    uint64_t generator;
    const struct rb_profile *profile;
    struct rb_ranks ranks;
    struct thread *threads;
    uint32_t capacity, hold_count;
    uint64_t scans;
    struct hold holds[MAX_HOLDS];
};

static struct hold draw_hold(const struct rb_profile *profile, uint64_t *generator) {
    /* A hold may single out one visit, so a busy place is a fair pick too. */
    uint32_t index = rb_draw_below(generator, 3) ? rb_draw_place(profile, generator)
                                                 : rb_draw_below(generator, profile->place_count);
    struct hold hold = {index, 0, RB_NONE, RB_NONE};
    const struct rb_place *place = &profile->places[hold.place];
    /* The first and last rounds of a loop are the ones that differ. */
    const uint32_t visits[] = {0, 1, place->visits, 1 + rb_draw_below(generator, place->visits)};
    hold.visit = visits[rb_draw_below(generator, sizeof visits / sizeof *visits)];
    uint32_t whom = rb_draw_below(generator, 4);
    if (whom == 0)
        hold.quota = 1;
    else if (whom == 1)
        hold.thread = place->witness;
    return hold;
}

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->generator = rb_mix(schedule->seed);
    state->profile = memory;
    state->log = rb_access_log_begin(memory, schedule);
    state->ranks.allocate = schedule->allocate;
    if (state->profile->place_count)
        state->hold_count = hold_counts[rb_draw_below(&state->generator, sizeof hold_counts)];
    for (uint32_t i = 0; i < state->hold_count; i++)
        state->holds[i] = draw_hold(memory, &state->generator);
    return state;
}

static bool is_held(struct state *state, const struct rb_event *event) {
    /* Ending the process, or letting time pass, would cut short what the other threads do. */
    if (event->op == RB_OP_EXIT || event->stalls)
        return rb_draw_below(&state->generator, 4) != 0;
    uint32_t place = rb_place_of(state->profile, event);
    bool held = false;
    for (uint32_t i = 0; i < state->hold_count; i++) {
        struct hold *hold = &state->holds[i];
        if (hold->place != place || (hold->thread != RB_NONE && hold->thread != event->thread))
            continue;
        uint32_t visit = ++state->threads[event->thread].visits[i];
        if (hold->quota && (hold->visit == 0 || hold->visit == visit)) {
            hold->quota--;
            held = true;
        }
    }
    return held;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    rb_ranks_update(&state->ranks, point, &state->generator);
    state->threads = rb_grow_array(state->ranks.allocate, state->threads, &state->capacity,
                                   point->thread_count, sizeof *state->threads);
    /* Only the leader can be held, and the next one then has yet to be examined itself. */
    for (;;) {
        uint32_t leader = rb_ranks_leader(&state->ranks, point);
        const struct rb_event *event = point->offered[leader];
        struct thread *thread = &state->threads[event->thread];
        thread->examined =
            !thread->examined && is_held(state, event) &&
            (!rb_is_routine(state->profile, event) || rb_may_scan(&state->scans, point));
        if (!thread->examined)
            return rb_logged(state->log, point, leader);
        rb_ranks_sink(&state->ranks, event->thread);
    }
}

const struct rb_strategy rb_strategy_delay = {
    .version = RB_STRATEGY_VERSION,
    .name = "delay",
    .memory_size = sizeof(struct rb_profile),
    .begin = begin,
    .choose = choose,
    .learn = rb_learn_profile,
};
