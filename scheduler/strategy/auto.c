/* A portfolio: the strategies take turns, and those that keep a profile share one. */
#include "scheduler/strategy/pct.h"
#include "scheduler/strategy/reads_from.h"
#include "scheduler/strategy/strategies.h"

/* No strategy is best on every program, so each has a turn. docs/strategies.md has the figures
 * behind the shares. The first turns go to strategies that add to the profile. */
static const struct rb_strategy *const turns[] = {
    &rb_strategy_surw,  &rb_strategy_focus, &rb_strategy_delay,      &rb_strategy_focus,
    &rb_strategy_delay, &rb_strategy_focus, &rb_strategy_reads_from, &rb_strategy_pos,
    &rb_strategy_focus, &rb_strategy_delay, &rb_strategy_focus,      &rb_strategy_random,
    &rb_strategy_delay, &rb_strategy_focus, &rb_strategy_pct,
};

struct memory {
    struct rb_reads_from_memory shared;
    struct rb_pct_memory pct;
};

struct state {
    const struct rb_strategy *strategy;
    void *inner;
};

static size_t memory_offset(const struct rb_strategy *strategy) {
    return strategy == &rb_strategy_pct ? offsetof(struct memory, pct)
                                        : offsetof(struct memory, shared);
}

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->strategy = turns[schedule->index % (sizeof turns / sizeof *turns)];
    state->inner =
        state->strategy->begin((const char *)memory + memory_offset(state->strategy), schedule);
    return state;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    return state->strategy->choose(state->inner, point);
}

static bool learn(void *memory, void *opaque, const struct rb_outcome *outcome) {
    struct state *state = opaque;
    if (state->strategy->learn)
        state->strategy->learn((char *)memory + memory_offset(state->strategy), state->inner,
                               outcome);
    return true;
}

const struct rb_strategy rb_strategy_auto = {
    .version = RB_STRATEGY_VERSION,
    .name = "auto",
    .memory_size = sizeof(struct memory),
    .begin = begin,
    .choose = choose,
    .learn = learn,
};
