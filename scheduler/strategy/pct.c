/* Probabilistic concurrency testing (Burckhardt et al., ASPLOS 2010).
 *
 * The thread with the highest of some random priorities runs, and at d - 1 random steps it drops to
 * a low one. With n threads and k steps, a bug that needs d orderings shows with a probability of
 * at least 1 / (n * k^(d-1)).
 *
 * Unlike the paper, each schedule draws its own d, k is learned, and a point that offers one thread
 * is no step: a drop there has the same effect at the next point that offers several.
 */
#include "scheduler/strategy/ranks.h"
#include "scheduler/strategy/strategies.h"

enum { MAX_DROPS = 4 };

/* A schedule with more drops also finds the bugs that need fewer, only less often. */
static const uint8_t drop_counts[] = {1, 1, 2, 2, 2, 2, 3, MAX_DROPS};

struct state {
    uint64_t generator;
    struct rb_ranks ranks;
    uint32_t steps, drop_count, drops[MAX_DROPS];
};

static void *begin(const void *block, const struct rb_schedule *schedule) {
    const struct rb_pct_memory *memory = block;
    struct state *state = schedule->allocate(sizeof *state);
    state->generator = rb_mix(schedule->seed);
    state->ranks.allocate = schedule->allocate;
    if (memory->steps)
        state->drop_count = drop_counts[rb_draw_below(&state->generator, sizeof drop_counts)];
    for (uint32_t i = 0; i < state->drop_count; i++)
        state->drops[i] = rb_draw_below(&state->generator, memory->steps);
    return state;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    rb_ranks_update(&state->ranks, point, &state->generator);
    uint32_t leader = rb_ranks_leader(&state->ranks, point);
    if (point->offered_count == 1)
        return leader;
    for (uint32_t i = 0; i < state->drop_count; i++)
        if (state->drops[i] == state->steps) {
            rb_ranks_set(&state->ranks, point->offered[leader]->thread, i);
            leader = rb_ranks_leader(&state->ranks, point);
        }
    state->steps++;
    return leader;
}

static bool learn(void *block, void *opaque, const struct rb_outcome *outcome) {
    (void)outcome;
    struct rb_pct_memory *memory = block;
    const struct state *state = opaque;
    if (state->steps > memory->steps)
        memory->steps = state->steps;
    return true;
}

const struct rb_strategy rb_strategy_pct = {
    .version = RB_STRATEGY_VERSION,
    .name = "pct",
    .memory_size = sizeof(struct rb_pct_memory),
    .begin = begin,
    .choose = choose,
    .learn = learn,
};
