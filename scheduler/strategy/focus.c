/* Samples the orders of a few pauses evenly.
 *
 * As in SURW, a waiting thread is drawn in proportion to the pauses that it has left. But the
 * pauses are places and not one object, so a bug may span several objects, or share its object with
 * a busy loop.
 */
#include "scheduler/strategy/pause_sites.h"
#include "scheduler/strategy/strategies.h"

struct state {
    struct rb_access_log *log; /* first, for rb_learn_profile */
    struct rb_pause_sites pauses;
    uint32_t *stops_made; /* by thread */
    uint32_t capacity;
};

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->log = rb_access_log_begin(memory, schedule);
    rb_pause_sites_pick(&state->pauses, memory, schedule,
                        rb_mix(schedule->seed) % (RB_SCOPE_HALF + 1));
    return state;
}

static uint32_t draw_waiting(struct state *state, const struct rb_point *point) {
    struct rb_pause_sites *pauses = &state->pauses;
    uint32_t chosen = RB_NONE, total = 0;
    for (uint32_t i = 0; i < point->offered_count; i++) {
        uint32_t thread = point->offered[i]->thread;
        if (rb_is_extra(pauses, thread))
            continue;
        uint32_t expected = pauses->expected[thread % RB_THREAD_BITS];
        uint32_t made = state->stops_made[thread];
        uint32_t weight = expected > made ? expected - made : 1;
        if (rb_draw_below(&pauses->generator, total += weight) < weight)
            chosen = i;
    }
    return chosen != RB_NONE ? chosen : rb_draw_below(&pauses->generator, point->offered_count);
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    uint32_t chosen = rb_pause_sites_runner(&state->pauses, point);
    if (chosen == RB_NONE) {
        state->stops_made = rb_grow_array(state->pauses.ranks.allocate, state->stops_made,
                                          &state->capacity, point->thread_count, sizeof(uint32_t));
        chosen = draw_waiting(state, point);
        state->stops_made[point->offered[chosen]->thread]++;
        rb_pause_sites_release(&state->pauses, point->offered[chosen]->thread);
    }
    return rb_logged(state->log, point, chosen);
}

const struct rb_strategy rb_strategy_focus = {
    .version = RB_STRATEGY_VERSION,
    .name = "focus",
    .memory_size = sizeof(struct rb_profile),
    .begin = begin,
    .choose = choose,
    .learn = rb_learn_profile,
};
