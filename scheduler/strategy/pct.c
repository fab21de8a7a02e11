/* Probabilistic concurrency testing (Burckhardt et al., ASPLOS 2010). */
#include "scheduler/strategy/strategies.h"
#include "scheduler/strategy/vector.h"

enum { DEPTH = 3, FIRST_GUESS = 32 };

struct memory {
    uint32_t steps;
};

struct state {
    uint64_t generator;
    rb_allocator *allocate;
    int64_t *priorities, lowest;
    uint32_t capacity, known, steps, changes[DEPTH - 1];
};

static void *begin(const void *block, const struct rb_schedule *schedule) {
    const struct memory *memory = block;
    struct state *state = schedule->allocate(sizeof *state);
    state->generator = rb_mix(schedule->seed);
    state->allocate = schedule->allocate;
    for (int i = 0; i < DEPTH - 1; i++)
        state->changes[i] =
            rb_draw_below(&state->generator, memory->steps ? memory->steps : FIRST_GUESS);
    return state;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    state->priorities = rb_grow(state->allocate, state->priorities, &state->capacity,
                                point->thread_count, sizeof *state->priorities);
    while (state->known < point->thread_count)
        state->priorities[state->known++] = DEPTH + (int64_t)(rb_draw(&state->generator) >> 2);
    if (point->yielder != RB_NONE)
        state->priorities[point->yielder] = --state->lowest;
    uint32_t best = 0;
    for (uint32_t i = 1; i < point->offered_count; i++)
        if (state->priorities[point->offered[i]->thread] >
            state->priorities[point->offered[best]->thread])
            best = i;
    for (int i = 0; i < DEPTH - 1; i++)
        if (state->changes[i] == state->steps)
            state->priorities[point->offered[best]->thread] = i;
    state->steps++;
    return best;
}

static bool learn(void *block, void *opaque, const struct rb_outcome *outcome) {
    (void)outcome;
    struct memory *memory = block;
    const struct state *state = opaque;
    if (state->steps > memory->steps)
        memory->steps = state->steps;
    return true;
}

const struct rb_strategy rb_strategy_pct = {.version = RB_STRATEGY_VERSION,
                                            .name = "pct",
                                            .memory_size = sizeof(struct memory),
                                            .begin = begin,
                                            .choose = choose,
                                            .learn = learn};
