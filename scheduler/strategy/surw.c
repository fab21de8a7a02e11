/* The selectively uniform random walk (Zhao et al., ASPLOS 2025).
 *
 * A schedule picks one contested object. Whose turn it is to touch it is drawn in proportion to the
 * touches that each thread has left, which makes all their orders equally likely. A thread also
 * stands in for those that it has yet to create. Other events run by partial-order sampling.
 *
 * The paper counts in one profiling run; here the counts come from a recent schedule of the block.
 */
#include "scheduler/strategy/profile.h"
#include "scheduler/strategy/sampling.h"
#include "scheduler/strategy/strategies.h"

struct thread {
    uint32_t own, unborn; /* the touches left to it, and to its descendants that don't exist yet */
    uint32_t next_child;  /* in the census, or 0 */
};

struct state {
    struct rb_access_log *log; /* first, for rb_learn_profile */
    struct rb_sampling sampling;
    const struct rb_profile *profile;
    uint64_t object;
    struct thread *plan; /* by number in the census; NULL if no object is contested */
    struct thread *threads;
    uint32_t thread_count, capacity;
    uint64_t scans;
    uint32_t turn; /* who touches the object next, or RB_NONE if that has yet to be drawn */
};

/* Picks the object of a random tally, and counts what each thread and its descendants do to it. */
static void make_plan(struct state *state, const struct rb_census *census) {
    uint32_t first = rb_draw_below(&state->sampling.generator, census->tally_count);
    state->object = census->tallies[first].object;
    while (first && census->tallies[first - 1].object == state->object)
        first--;
    struct thread *plan = state->sampling.allocate(census->thread_count * sizeof *plan);
    for (uint32_t i = first; i < census->tally_count && census->tallies[i].object == state->object;
         i++)
        plan[census->tallies[i].thread].own = census->tallies[i].count;
    for (uint32_t thread = census->thread_count; thread--;) {
        plan[thread].next_child = census->lineage[thread].child;
        for (uint32_t child = plan[thread].next_child; child;
             child = census->lineage[child].sibling)
            plan[thread].unborn += plan[child].own + plan[child].unborn;
    }
    state->plan = plan;
}

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->sampling = rb_sampling_for(schedule);
    state->profile = memory;
    state->log = rb_access_log_begin(memory, schedule);
    state->turn = RB_NONE;
    if (state->profile->census.tally_count)
        make_plan(state, &state->profile->census);
    return state;
}

/* Hands a new thread its share of its parent's touches, and with the same odds its turn. */
static void admit(struct state *state, const struct rb_event *event) {
    struct thread *thread = &state->threads[event->thread];
    if (event->parent == RB_NONE) {
        *thread = state->plan[0];
        return;
    }
    struct thread *parent = &state->threads[event->parent];
    if (!parent->next_child)
        return;
    *thread = state->plan[parent->next_child];
    parent->next_child = state->profile->census.lineage[parent->next_child].sibling;
    uint32_t share = thread->own + thread->unborn;
    if (state->turn == event->parent &&
        rb_draw_below(&state->sampling.generator, parent->own + parent->unborn) < share)
        state->turn = event->thread;
    parent->unborn -= share;
}

static bool is_counted(const struct state *state, const struct rb_event *event) {
    uint64_t object =
        event->size || !event->range_count ? event->object : (uintptr_t)event->ranges[0].start;
    return object == state->object && rb_place_of(state->profile, event) != RB_NONE;
}

/* Draws among `count` threads. One that is about to touch the object has at least that touch left,
 * whatever the census says. */
static uint32_t draw_turn(struct state *state, const struct rb_event *const *events,
                          uint32_t count) {
    uint32_t turn = RB_NONE, total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct thread *thread = &state->threads[events[i]->thread];
        uint32_t weight =
            thread->unborn + (thread->own ? thread->own : is_counted(state, events[i]));
        if (weight && events[i]->state != RB_THREAD_FINISHED &&
            rb_draw_below(&state->sampling.generator, total += weight) < weight)
            turn = events[i]->thread;
    }
    return turn;
}

static uint32_t urgency(void *opaque, const struct rb_event *event) {
    const struct state *state = opaque;
    return event->thread == state->turn || !is_counted(state, event) ? RB_SURE_LEAD : 0;
}

static uint32_t walk(struct state *state, const struct rb_point *point) {
    if (!rb_may_scan(&state->scans, point))
        return point->current;
    state->threads = rb_grow_array(state->sampling.allocate, state->threads, &state->capacity,
                                   point->thread_count, sizeof *state->threads);
    while (state->thread_count < point->thread_count)
        admit(state, point->threads[state->thread_count++]);
    if (state->turn == RB_NONE)
        state->turn = draw_turn(state, point->threads, point->thread_count);

    /* If all wait for a thread that cannot come, the turn passes to one of them. */
    uint32_t waiting = 0;
    while (waiting < point->offered_count && !urgency(state, point->offered[waiting]))
        waiting++;
    if (waiting == point->offered_count)
        state->turn = draw_turn(state, point->offered, point->offered_count);

    uint32_t chosen = rb_sample(&state->sampling, point, urgency, state);
    const struct rb_event *event = point->offered[chosen];
    if (is_counted(state, event)) {
        state->threads[event->thread].own -= state->threads[event->thread].own > 0;
        state->turn = RB_NONE;
    }
    return chosen;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    uint32_t chosen =
        state->plan ? walk(state, point) : rb_sample(&state->sampling, point, NULL, NULL);
    return rb_logged(state->log, point, chosen);
}

const struct rb_strategy rb_strategy_surw = {
    .version = RB_STRATEGY_VERSION,
    .name = "surw",
    .memory_size = sizeof(struct rb_profile),
    .begin = begin,
    .choose = choose,
    .learn = rb_learn_profile,
};
