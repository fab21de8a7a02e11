/* A portfolio: each schedule is run by one of the other strategies. */
#include "scheduler/strategy/strategies.h"

struct state {
    const struct rb_strategy *strategy;
    void *inner;
};

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    static const struct rb_strategy *const turns[] = {&rb_strategy_pos, &rb_strategy_random,
                                                      &rb_strategy_pct};
    struct state *state = schedule->allocate(sizeof *state);
    state->strategy = turns[schedule->index % 3];
    state->inner = state->strategy->begin(memory, schedule);
    return state;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    return state->strategy->choose(state->inner, point);
}

static bool learn(void *memory, void *opaque, const struct rb_outcome *outcome) {
    struct state *state = opaque;
    return !state->strategy->learn || state->strategy->learn(memory, state->inner, outcome);
}

const struct rb_strategy rb_strategy_auto = {.version = RB_STRATEGY_VERSION,
                                             .name = "auto",
                                             .memory_size = sizeof(uint32_t),
                                             .begin = begin,
                                             .choose = choose,
                                             .learn = learn};
