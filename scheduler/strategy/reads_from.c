/* Fuzzing over which write each read sees (Wolff et al., ASPLOS 2024).
 *
 * A schedule has a short list of wishes, and hurries or holds back events to grant them; all else
 * runs by partial-order sampling. A list that led to a new pair of conflicting sites is kept, and
 * later lists are mutations of the kept ones. Wishes name places, so they bind any thread.
 *
 * Unlike the paper, a lock or an update counts as both a read and a write, and the newest lists are
 * preferred in place of a power schedule.
 */
#include "scheduler/strategy/reads_from.h"
#include "scheduler/strategy/sampling.h"
#include "scheduler/strategy/strategies.h"

enum urgency { HELD, ORDINARY, HURRIED };

struct progress {
    uint64_t object; /* what `write` last wrote */
    uint32_t writer;
    bool fresh; /* nothing has overwritten it */
    bool over;  /* the wish was granted */
};

struct state {
    struct rb_access_log *log; /* first, for rb_learn_profile */
    struct rb_sampling sampling;
    const struct rb_profile *profile;
    struct rb_wish_list list;
    struct progress progress[RB_MAX_WISHES];
    uint32_t open; /* wishes that are not over */
};

/* Returns false if the place that it drew has no known rival. */
static bool draw_wish(const struct rb_profile *profile, uint64_t *generator, struct rb_wish *wish) {
    uint32_t first = rb_draw_place(profile, generator), second = 0, rivals = 0;
    const struct rb_place *place = &profile->places[first];
    for (uint32_t i = 0; i < profile->place_count; i++) {
        const struct rb_place *rival = &profile->places[i];
        bool one_thread = __builtin_popcountll(place->threads | rival->threads) == 1;
        if (rival->group == place->group && (place->writes || rival->writes) && !one_thread &&
            rb_draw_below(generator, ++rivals) == 0)
            second = i;
    }
    if (!rivals)
        return false;
    bool first_writes =
        place->writes && (!profile->places[second].writes || rb_draw(generator) & 1);
    *wish = (struct rb_wish){.read = (uint16_t)(first_writes ? second : first),
                             .write = (uint16_t)(first_writes ? first : second),
                             .sees = rb_draw(generator) & 1};
    return true;
}

static void mutate(struct rb_wish_list *list, const struct rb_profile *profile,
                   uint64_t *generator) {
    enum { NEGATE, REPLACE, REMOVE, ADD };
    uint32_t mutation = list->count ? rb_draw_below(generator, 2 * ADD) : ADD;
    struct rb_wish *wish = &list->wishes[rb_draw_below(generator, list->count)];
    if (mutation == NEGATE)
        wish->sees = !wish->sees;
    else if (mutation == REMOVE)
        *wish = list->wishes[--list->count];
    else if (mutation == REPLACE || list->count == RB_MAX_WISHES)
        draw_wish(profile, generator, wish);
    else if (draw_wish(profile, generator, &list->wishes[list->count]))
        list->count++;
}

static void *begin(const void *block, const struct rb_schedule *schedule) {
    const struct rb_reads_from_memory *memory = block;
    struct state *state = schedule->allocate(sizeof *state);
    uint64_t *generator = &state->sampling.generator;
    state->sampling = rb_sampling_for(schedule);
    state->profile = &memory->profile;
    state->log = rb_access_log_begin(state->profile, schedule);
    if (!memory->profile.place_count)
        return state;

    uint32_t kept = memory->lists_kept < RB_MAX_WISH_LISTS ? memory->lists_kept : RB_MAX_WISH_LISTS;
    uint32_t age = rb_draw_below(generator, 1 + rb_draw_below(generator, kept + 1));
    if (age < kept)
        state->list = memory->lists[(memory->lists_kept - 1 - age) % RB_MAX_WISH_LISTS];
    for (uint32_t mutations = 1 + rb_draw_below(generator, 3); mutations; mutations--)
        mutate(&state->list, state->profile, generator);
    state->open = state->list.count;
    return state;
}

static bool would_see(const struct progress *progress, const struct rb_event *event) {
    return progress->fresh && progress->object == event->object &&
           progress->writer != event->thread;
}

static bool overwrites(const struct progress *progress, const struct rb_event *event,
                       uint32_t place) {
    return progress->fresh && place != RB_NONE && event->writes &&
           progress->object == event->object;
}

static enum urgency urgency_for(const struct rb_wish *wish, const struct progress *progress,
                                const struct rb_event *event, uint32_t place) {
    if (place == wish->read && would_see(progress, event) == wish->sees)
        return HURRIED;
    if (place == wish->write && wish->sees && !progress->fresh)
        return HURRIED;
    if (place == wish->read || (place == wish->write && !wish->sees))
        return HELD;
    return wish->sees && overwrites(progress, event, place) ? HELD : ORDINARY;
}

/* One wish that holds an event back outweighs all that hurry it. */
static uint32_t urgency(void *opaque, const struct rb_event *event) {
    const struct state *state = opaque;
    uint32_t place = rb_place_of(state->profile, event);
    enum urgency verdict = ORDINARY;
    for (uint32_t i = 0; i < state->list.count && place != RB_NONE && verdict != HELD; i++) {
        if (state->progress[i].over)
            continue;
        enum urgency one = urgency_for(&state->list.wishes[i], &state->progress[i], event, place);
        if (one != ORDINARY)
            verdict = one;
    }
    return verdict * RB_SURE_LEAD;
}

static void advance(struct state *state, const struct rb_event *event) {
    uint32_t place = rb_place_of(state->profile, event);
    for (uint32_t i = 0; i < state->list.count; i++) {
        const struct rb_wish *wish = &state->list.wishes[i];
        struct progress *progress = &state->progress[i];
        if (progress->over)
            continue;
        if (place == wish->read && would_see(progress, event) == wish->sees) {
            progress->over = true;
            state->open--;
        } else if (place == wish->write) {
            *progress = (struct progress){event->object, event->thread, .fresh = true};
        } else if (overwrites(progress, event, place)) {
            progress->fresh = false;
        }
    }
}

/* A switch before an event that is not contested would change nothing. */
static bool goes_on(const struct state *state, const struct rb_point *point) {
    if (point->current == RB_NONE)
        return false;
    const struct rb_event *event = point->offered[point->current];
    return event->op != RB_OP_EXIT && !event->stalls &&
           rb_place_of(state->profile, event) == RB_NONE && !rb_is_novel(state->profile, event);
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    uint32_t chosen = goes_on(state, point)
                          ? point->current
                          : rb_sample(&state->sampling, point, state->open ? urgency : NULL, state);
    if (state->open)
        advance(state, point->offered[chosen]);
    return rb_logged(state->log, point, chosen);
}

static bool learn(void *block, void *opaque, const struct rb_outcome *outcome) {
    struct rb_reads_from_memory *memory = block;
    struct state *state = opaque;
    rb_learn_profile(&memory->profile, state, outcome);
    if (outcome->new_pairs && state->list.count)
        memory->lists[memory->lists_kept++ % RB_MAX_WISH_LISTS] = state->list;
    return true;
}

const struct rb_strategy rb_strategy_reads_from = {
    .version = RB_STRATEGY_VERSION,
    .name = "reads-from",
    .memory_size = sizeof(struct rb_reads_from_memory),
    .begin = begin,
    .choose = choose,
    .learn = learn,
};
