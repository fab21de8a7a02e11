/* Lets readers see a write that races, before its thread has done anything more.
 *
 * Such a write often publishes what is not ready. The schedule picks one, and its thread is kept
 * from it until the others have gone as far as they can, short of reading that object.
 * Just after the write its thread sinks below all others, and the readers go first. A block tries
 * each such write a few times.
 */
#include "scheduler/strategy/profile.h"
#include "scheduler/strategy/ranks.h"
#include "scheduler/strategy/strategies.h"

enum { TRIES = 8 };

/* The ranks of threads that wait, of which the highest is let go first. */
enum { AT_END, AT_READ, AT_TARGET };

struct state {
    struct rb_access_log *log; /* first, for rb_learn_profile */
    uint64_t generator;
    const struct rb_profile *profile;
    struct rb_ranks ranks;
    uint32_t target; /* a place */
    bool is_armed;
    bool has_lurkers; /* otherwise all read first, as for a lost update */
    uint32_t runner;  /* the thread that was last let go from a read, and waits at no more */
};

static bool is_due(const struct rb_place *place) {
    return place->is_plain_write && place->ambushes < TRIES;
}

/* Later races often follow from the first, so the object that was contested first gets most. */
uint32_t rb_place_to_ambush(const struct rb_profile *profile, uint64_t seed) {
    uint32_t chosen = RB_NONE, first_group = RB_NONE;
    for (uint32_t i = 0; i < profile->place_count; i++)
        if (is_due(&profile->places[i]) && profile->places[i].group < first_group)
            first_group = profile->places[i].group;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < profile->place_count && first_group != RB_NONE; i++) {
        const struct rb_place *place = &profile->places[i];
        bool is_passed_over = place->group != first_group && rb_mix(seed) % 3 != 0;
        uint64_t rank = (uint64_t)is_passed_over << 40 | (uint64_t)place->ambushes << 32 |
                        (uint32_t)rb_mix(rb_mix(seed) + i);
        if (is_due(place) && rank < least) {
            least = rank;
            chosen = i;
        }
    }
    return chosen;
}

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->generator = rb_mix(schedule->seed);
    state->profile = memory;
    state->log = rb_access_log_begin(memory, schedule);
    state->ranks.allocate = schedule->allocate;
    state->target = rb_place_to_ambush(memory, schedule->seed);
    state->is_armed = state->target != RB_NONE;
    state->has_lurkers = state->is_armed && rb_draw_below(&state->generator, 2) != 0;
    state->runner = RB_NONE;
    return state;
}

/* The rank at which the event waits, or RB_NONE. */
static uint32_t wait_for(const struct state *state, const struct rb_event *event) {
    if (event->op == RB_OP_EXIT || event->stalls)
        return AT_END;
    uint32_t place = state->is_armed ? rb_place_of(state->profile, event) : RB_NONE;
    if (place == RB_NONE || place == state->target)
        return place == RB_NONE ? RB_NONE : AT_TARGET;
    const struct rb_place *places = state->profile->places;
    bool is_rival = !event->writes && places[place].group == places[state->target].group;
    return is_rival && state->has_lurkers && event->thread != state->runner ? AT_READ : RB_NONE;
}

static bool lurks(const struct state *state, const struct rb_event *event) {
    return state->ranks.of[event->thread] == AT_READ;
}

static uint32_t draw_lurker(struct state *state, const struct rb_point *point) {
    uint32_t chosen = 0;
    for (uint32_t i = 0, count = 0; i < point->offered_count; i++)
        if (lurks(state, point->offered[i]) && rb_draw_below(&state->generator, ++count) == 0)
            chosen = i;
    state->runner = point->offered[chosen]->thread;
    return chosen;
}

/* A write that nobody waits to read leaves the ambush as it is. */
static void spring(struct state *state, const struct rb_point *point,
                   const struct rb_event *write) {
    state->is_armed = state->has_lurkers;
    for (uint32_t i = 0; i < point->offered_count; i++) {
        if (lurks(state, point->offered[i]) && rb_conflict(write, point->offered[i])) {
            rb_ranks_set(&state->ranks, point->offered[i]->thread,
                         INT64_MAX - rb_draw_below(&state->generator, UINT32_MAX));
            state->is_armed = false;
        }
    }
    if (!state->is_armed)
        rb_ranks_sink(&state->ranks, write->thread);
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    rb_ranks_update(&state->ranks, point, &state->generator);
    uint32_t chosen = rb_ranks_leader(&state->ranks, point);
    for (uint32_t wait; state->ranks.of[point->offered[chosen]->thread] > AT_TARGET &&
                        (wait = wait_for(state, point->offered[chosen])) != RB_NONE;
         chosen = rb_ranks_leader(&state->ranks, point))
        rb_ranks_set(&state->ranks, point->offered[chosen]->thread, wait);
    if (lurks(state, point->offered[chosen]))
        chosen = draw_lurker(state, point);

    const struct rb_event *event = point->offered[chosen];
    int64_t rank = state->ranks.of[event->thread];
    if (rank >= AT_END && rank <= AT_TARGET)
        rb_ranks_set(&state->ranks, event->thread, rb_draw_rank(&state->generator));
    if (rank == AT_TARGET && state->is_armed)
        spring(state, point, event);
    return rb_logged(state->log, point, chosen);
}

static bool learn(void *memory, void *opaque, const struct rb_outcome *outcome) {
    struct rb_profile *profile = memory;
    const struct state *state = opaque;
    if (state->target != RB_NONE)
        profile->places[state->target].ambushes++;
    return rb_learn_profile(memory, opaque, outcome);
}

const struct rb_strategy rb_strategy_ambush = {
    .version = RB_STRATEGY_VERSION,
    .name = "ambush",
    .memory_size = sizeof(struct rb_profile),
    .begin = begin,
    .choose = choose,
    .learn = learn,
};
