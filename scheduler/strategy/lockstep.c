/* A few threads take strict turns, as they nearly do on idle cores.
 *
 * Chance makes each further alternation half as likely, so a bug that needs a long run of them
 * escapes every sampler. Here a turn ends by one rule for the whole schedule: after each contested
 * event, or after each such write. A lock counts as one. The other threads wait for the end, or go
 * first.
 */
#include "scheduler/strategy/profile.h"
#include "scheduler/strategy/scan_budget.h"
#include "scheduler/strategy/strategies.h"

enum { MAX_CAST = 3 };

/* Of an offered event; the highest runs. */
enum claim { LAST, OF_LATE_EXTRA, OF_CAST, OF_EARLY_EXTRA, UNCONTESTED };

struct state {
    struct rb_access_log *log; /* first, for rb_learn_profile */
    uint64_t generator, scans;
    const struct rb_profile *profile;
    bool reads_end_turns;
    uint32_t cast[MAX_CAST], cast_size; /* 0: every thread */
    bool extras_first;
    uint32_t turn; /* it is that of the first thread from this number on, round the cast */
};

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    static const uint8_t sizes[] = {0, 2, 2, MAX_CAST};
    struct state *state = schedule->allocate(sizeof *state);
    const struct rb_profile *profile = state->profile = memory;
    uint64_t *generator = &state->generator;
    *generator = rb_mix(schedule->seed);
    state->log = rb_access_log_begin(memory, schedule);
    state->reads_end_turns = rb_draw_below(generator, 2);
    state->extras_first = rb_draw_below(generator, 4) == 0;
    state->turn = rb_draw_below(generator, profile->thread_count + 1);
    state->cast_size = profile->place_count ? sizes[rb_draw_below(generator, sizeof sizes)] : 0;
    for (uint32_t i = 0; i < state->cast_size; i++) {
        state->cast[i] = profile->places[rb_draw_below(generator, profile->place_count)].witness;
        if (i > 0 && state->cast[i] == state->cast[0])
            state->cast[i] = rb_draw_below(generator, profile->thread_count);
    }
    return state;
}

static enum claim claim_of(const struct state *state, const struct rb_event *event) {
    if (event->op == RB_OP_EXIT || event->stalls)
        return LAST;
    if (rb_place_of(state->profile, event) == RB_NONE)
        return UNCONTESTED;
    for (uint32_t i = 0; i < state->cast_size; i++)
        if (state->cast[i] == event->thread)
            return OF_CAST;
    return !state->cast_size ? OF_CAST : state->extras_first ? OF_EARLY_EXTRA : OF_LATE_EXTRA;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    if (!rb_may_scan(&state->scans, point))
        return rb_logged(state->log, point, point->current);
    uint32_t chosen = 0;
    uint64_t best = 0;
    for (uint32_t i = 0; i < point->offered_count; i++) {
        uint64_t rank = (uint64_t)claim_of(state, point->offered[i]) << 32 |
                        ~(point->offered[i]->thread - state->turn);
        if (rank >= best) {
            best = rank;
            chosen = i;
        }
    }
    const struct rb_event *event = point->offered[chosen];
    if (best >> 32 == OF_CAST)
        state->turn = event->thread + (event->writes || state->reads_end_turns);
    return rb_logged(state->log, point, chosen);
}

const struct rb_strategy rb_strategy_lockstep = {
    .version = RB_STRATEGY_VERSION,
    .name = "lockstep",
    .memory_size = sizeof(struct rb_profile),
    .begin = begin,
    .choose = choose,
    .learn = rb_learn_profile,
};
