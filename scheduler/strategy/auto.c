/* A portfolio: the strategies take turns, and those that keep a profile share one. */
#include "scheduler/strategy/race_rerun.h"
#include "scheduler/strategy/reads_from.h"
#include "scheduler/strategy/strategies.h"

enum member { DELAY, FOCUS, LATE_WRITES, READS_FROM, SURW, POS, PCT, RANDOM, LOCKSTEP };

static const struct rb_strategy *const members[] = {
    [DELAY] = &rb_strategy_delay,
    [FOCUS] = &rb_strategy_focus,
    [LATE_WRITES] = &rb_strategy_late_writes,
    [READS_FROM] = &rb_strategy_reads_from,
    [SURW] = &rb_strategy_surw,
    [POS] = &rb_strategy_pos,
    [PCT] = &rb_strategy_pct,
    [RANDOM] = &rb_strategy_random,
    [LOCKSTEP] = &rb_strategy_lockstep,
};

/* A block begins with the strategies that build the profile and find a shallow bug soonest. A bug
 * that outlasts them is deep, or lies where the profile is blind, so the later turns favour late
 * writes and include the strategies that use no profile. docs/strategies.md has the measurements.
 */
static const uint8_t early[] = {SURW,  FOCUS, READS_FROM, LATE_WRITES, DELAY, READS_FROM,
                                FOCUS, DELAY, READS_FROM, LATE_WRITES, FOCUS, RANDOM};
static const uint8_t later[] = {LATE_WRITES, READS_FROM, FOCUS,   LATE_WRITES, DELAY,      PCT,
                                LATE_WRITES, FOCUS,      SURW,    LATE_WRITES, READS_FROM, DELAY,
                                LATE_WRITES, POS,        FOCUS,   LATE_WRITES, READS_FROM, DELAY,
                                LATE_WRITES, RANDOM,     LOCKSTEP};
enum {
    EARLY_TURNS = 4 * sizeof early,
    /* A race that shows before this turn is common, and needs no rerun to show again. */
    FIRST_RERUN_TURN = sizeof early,
    /* In a long schedule, a place that has been a point so often is one only now and then. */
    LONG_SCHEDULE = 1 << 16,
    WORN_VISITS = 1 << 14,
    WORN_ODDS = 32,
    PLACE_COUNTERS = 1024
};

struct memory {
    uint32_t turns; /* the schedules that were no rerun or ambush */
    struct rb_reads_from_memory shared;
    struct rb_pct_memory pct;
    struct rb_rerun_memory rerun;
};

struct state {
    const struct rb_strategy *strategy;
    void *inner;
    rb_allocator *allocate;
    struct rb_turn_list list;
    uint32_t *visits; /* by a hash of the place; NULL until the schedule is long */
};

static size_t memory_offset(const struct rb_strategy *strategy) {
    return strategy == &rb_strategy_pct          ? offsetof(struct memory, pct)
           : strategy == &rb_strategy_race_rerun ? offsetof(struct memory, rerun)
                                                 : offsetof(struct memory, shared);
}

static const struct rb_strategy *next_strategy(const struct memory *memory, uint32_t index) {
    if (memory->rerun.reruns_left && index % 2)
        return &rb_strategy_race_rerun;
    if (index % (memory->turns < EARLY_TURNS ? 4 : 8) == 2 &&
        rb_place_to_ambush(&memory->shared.profile, 0) != RB_NONE)
        return &rb_strategy_ambush;
    uint32_t turn = memory->turns;
    return members[turn < EARLY_TURNS ? early[turn % sizeof early] : later[turn % sizeof later]];
}

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->allocate = schedule->allocate;
    state->strategy = next_strategy(memory, schedule->index);
    state->inner =
        state->strategy->begin((const char *)memory + memory_offset(state->strategy), schedule);
    return state;
}

static bool goes_by(struct state *state, const struct rb_point *point) {
    if (point->step < LONG_SCHEDULE || point->current == RB_NONE || point->yielder != RB_NONE ||
        state->strategy == &rb_strategy_race_rerun)
        return false;
    if (!state->visits)
        state->visits = state->allocate(PLACE_COUNTERS * sizeof *state->visits);
    uint32_t visits =
        ++state->visits[rb_place_key(point->offered[point->current]) % PLACE_COUNTERS];
    return visits > WORN_VISITS && rb_hash32(visits) % WORN_ODDS != 0;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    uint32_t chosen =
        goes_by(state, point) ? point->current : state->strategy->choose(state->inner, point);
    rb_turn_list_add(&state->list, point->offered[chosen], state->allocate);
    return chosen;
}

static bool learn(void *block, void *opaque, const struct rb_outcome *outcome) {
    struct memory *memory = block;
    struct state *state = opaque;
    if (state->strategy->learn)
        state->strategy->learn((char *)block + memory_offset(state->strategy), state->inner,
                               outcome);
    if (outcome->new_points && memory->turns >= FIRST_RERUN_TURN && !memory->rerun.reruns_left)
        rb_rerun_load(&memory->rerun, &state->list);
    memory->turns +=
        state->strategy != &rb_strategy_race_rerun && state->strategy != &rb_strategy_ambush;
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
