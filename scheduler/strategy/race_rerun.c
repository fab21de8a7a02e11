/* Each rerun follows the list of turns, but holds one thread back at one of the new points. Nothing
 * orders the other side of a race after that point, so the rest of the list of turns still leads
 * there. Once it has, the schedule goes on by partial-order sampling. */
#include "scheduler/strategy/race_rerun.h"
#include "scheduler/strategy/sampling.h"
#include "scheduler/strategy/strategies.h"

enum { MAX_RERUNS = 32 };

struct state {
    const struct rb_rerun_memory *memory;
    struct rb_sampling sampling;
    uint32_t turn, points; /* the position in the list of turns */
    uint32_t new_points;   /* so far */
    uint32_t hold_at;      /* which new point, from 0 */
    uint32_t held;         /* the thread, or RB_NONE */
};

void rb_rerun_load(struct rb_rerun_memory *memory, const struct rb_turn_list *list) {
    if (!list->count || list->count > RB_MAX_LISTED_TURNS)
        return;
    memory->reruns_left = 1;
    memory->new_points = RB_NONE;
    memory->turn_count = list->count;
    memory->plain_sites = list->plain_sites;
    __builtin_memcpy(memory->turns, list->turns, list->count * sizeof *list->turns);
}

static void *begin(const void *block, const struct rb_schedule *schedule) {
    const struct rb_rerun_memory *memory = block;
    struct state *state = schedule->allocate(sizeof *state);
    state->memory = memory;
    state->sampling = rb_sampling_for(schedule);
    state->held = RB_NONE;
    if (memory->new_points == RB_NONE)
        state->hold_at = RB_NONE;
    else if (memory->new_points <= MAX_RERUNS)
        state->hold_at = memory->reruns_left - 1;
    else
        state->hold_at = rb_draw_below(&state->sampling.generator, memory->new_points);
    return state;
}

static uint32_t index_of(const struct rb_point *point, uint32_t thread) {
    for (uint32_t i = 0; i < point->offered_count; i++)
        if (point->offered[i]->thread == thread)
            return i;
    return RB_NONE;
}

/* The index of the thread that the list of turns runs next, or RB_NONE at its end. */
static uint32_t follow(struct state *state, const struct rb_point *point) {
    const struct rb_rerun_memory *memory = state->memory;
    for (; state->turn < memory->turn_count; state->turn++, state->points = 0) {
        const struct rb_turn_entry *turn = &memory->turns[state->turn];
        uint32_t index = turn->thread == state->held ? RB_NONE : index_of(point, turn->thread);
        if (index == RB_NONE)
            continue;
        const struct rb_event *event = point->offered[index];
        if (!(rb_plain_site_bit(event) & ~memory->plain_sites)) {
            if (state->points++ < turn->points)
                return index;
        } else if (state->new_points++ == state->hold_at) {
            state->held = turn->thread;
        } else {
            if (state->held != RB_NONE && rb_conflict(event, point->threads[state->held]))
                state->turn = memory->turn_count;
            return index;
        }
    }
    return RB_NONE;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    uint32_t index = follow(state, point);
    return index != RB_NONE ? index : rb_sample(&state->sampling, point, NULL, NULL);
}

static bool learn(void *block, void *opaque, const struct rb_outcome *outcome) {
    (void)outcome;
    struct rb_rerun_memory *memory = block;
    const struct state *state = opaque;
    memory->reruns_left--;
    if (memory->new_points == RB_NONE) {
        memory->new_points = state->new_points;
        memory->reruns_left = state->new_points < MAX_RERUNS ? state->new_points : MAX_RERUNS;
    }
    return true;
}

const struct rb_strategy rb_strategy_race_rerun = {
    .version = RB_STRATEGY_VERSION,
    .name = "race-rerun",
    .memory_size = sizeof(struct rb_rerun_memory),
    .begin = begin,
    .choose = choose,
    .learn = learn,
};
