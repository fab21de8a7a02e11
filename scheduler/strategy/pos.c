/* Partial-order sampling (Yuan et al., CAV 2018). */
#include "scheduler/strategy/strategies.h"
#include "scheduler/strategy/vector.h"

struct state {
    uint64_t generator;
    rb_allocator *allocate;
    uint64_t *priorities;
    uint32_t capacity;
};

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    (void)memory;
    struct state *state = schedule->allocate(sizeof *state);
    state->generator = rb_mix(schedule->seed);
    state->allocate = schedule->allocate;
    return state;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    state->priorities = rb_grow(state->allocate, state->priorities, &state->capacity,
                                point->thread_count, sizeof *state->priorities);
    uint32_t best = 0;
    uint64_t highest = 0;
    for (uint32_t i = 0; i < point->offered_count; i++) {
        uint64_t *priority = &state->priorities[point->offered[i]->thread];
        if (!*priority)
            *priority = rb_draw(&state->generator) | 1;
        if (*priority > highest) {
            highest = *priority;
            best = i;
        }
    }
    for (uint32_t i = 0; i < point->offered_count; i++)
        if (i == best || rb_conflict(point->offered[best], point->offered[i]))
            state->priorities[point->offered[i]->thread] = 0;
    return best;
}

const struct rb_strategy rb_strategy_pos = {
    .version = RB_STRATEGY_VERSION, .name = "pos", .begin = begin, .choose = choose};
