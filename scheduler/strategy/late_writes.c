/* Partial-order sampling among pauses, tilted so that threads act on what they read long ago.
 *
 * Reads tend to run early and writes late, and latest of all a write to an object that its thread
 * has just read. That stretches the gap between a check and its act, where lock-free code breaks.
 * The tilt is slight, since a deep bug also needs a few events to go against it.
 */
#include "scheduler/strategy/pause_sites.h"
#include "scheduler/strategy/sampling.h"
#include "scheduler/strategy/strategies.h"

enum { WRITE_LEAD = RB_SURE_LEAD / 6, READ_LEAD = WRITE_LEAD + RB_SURE_LEAD / 4 };

struct state {
    struct rb_access_log *log; /* first, for rb_learn_profile */
    struct rb_pause_sites pauses;
    struct rb_sampling sampling;
    uint64_t *read; /* by thread: a bit for each object that it has read and not written since */
    uint32_t capacity;
};

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->log = rb_access_log_begin(memory, schedule);
    state->sampling = rb_sampling_for(schedule);
    rb_pause_sites_pick(&state->pauses, memory, schedule, RB_SCOPE_ALL);
    return state;
}

static uint64_t bit_of(const struct rb_event *event) {
    return UINT64_C(1) << rb_hash32(event->object) % 64;
}

static uint32_t urgency(void *opaque, const struct rb_event *event) {
    const struct state *state = opaque;
    uint32_t lead = !event->writes                               ? READ_LEAD
                    : state->read[event->thread] & bit_of(event) ? 0
                                                                 : WRITE_LEAD;
    return rb_is_extra(&state->pauses, event->thread) ? lead : lead + 2 * RB_SURE_LEAD;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    uint32_t chosen = rb_pause_sites_runner(&state->pauses, point);
    if (chosen == RB_NONE) {
        state->read = rb_grow_array(state->sampling.allocate, state->read, &state->capacity,
                                    point->thread_count, sizeof *state->read);
        chosen = rb_sample(&state->sampling, point, urgency, state);
        const struct rb_event *event = point->offered[chosen];
        uint64_t *read = &state->read[event->thread];
        *read = event->writes ? *read & ~bit_of(event) : *read | bit_of(event);
        rb_pause_sites_release(&state->pauses, event->thread);
    }
    return rb_logged(state->log, point, chosen);
}

const struct rb_strategy rb_strategy_late_writes = {
    .version = RB_STRATEGY_VERSION,
    .name = "late-writes",
    .memory_size = sizeof(struct rb_profile),
    .begin = begin,
    .choose = choose,
    .learn = rb_learn_profile,
};
