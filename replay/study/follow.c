/* Replays the old decisions leniently and compares each run with its landmark. Where one differs,
 * its thread is let run on to find the landmark, and the run's length is set to reach it. */
#include "replay/study/follow.h"

#include "replay/study/experiment.h"
#include "replay/study/history.h"
#include "replay/symbols/source.h"

#include <xxhash.h>

enum { MAX_LANDMARKS = 10000 };

/* Each run that differs costs two replays. */
static const struct rb_budget budget = {.executions = 2000, .events = 40000000};

struct place {
    uint32_t line;
    uint32_t function;
};

struct surveyor {
    struct rb_symbols *symbols;
    GHashTable *places; /* site -> struct place */
};

/* The events of one log that belong to a run. */
struct stretch {
    const struct rb_event_reply *events;
    size_t count;
};

static uint32_t hash_text(const char *text, uint32_t seed) {
    return XXH32(text, strlen(text), seed);
}

/* By the innermost function, which inlining does not change. */
static struct place place_of(struct surveyor *surveyor, const struct rb_event_reply *event) {
    struct place *place = g_hash_table_lookup(surveyor->places, GUINT_TO_POINTER(event->site));
    if (place == NULL) {
        g_autoptr(GPtrArray) stack = rb_symbols_stack(surveyor->symbols, &event->site, 1);
        const struct rb_frame *frame = stack->len > 0 ? stack->pdata[0] : NULL;
        place = g_new(struct place, 1);
        place->function = hash_text(frame && frame->function ? frame->function : "", 0);
        place->line = hash_text(rb_source_of(frame), place->function);
        g_hash_table_insert(surveyor->places, GUINT_TO_POINTER(event->site), place);
    }
    return (struct place){place->line + event->op, place->function + event->op};
}

/* The events after event `before`, at most `most`, for as long as they are `thread`'s. */
static struct stretch stretch_of(const GArray *log, uint64_t before, uint32_t thread,
                                 uint32_t most) {
    const struct rb_event_reply *events = (const void *)log->data;
    size_t first = 0;
    for (size_t high = log->len; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (events[middle].number <= before)
            first = middle + 1;
        else
            high = middle;
    }
    size_t end = first;
    while (end < log->len && events[end].thread == thread && events[end].number <= before + most)
        end++;
    return (struct stretch){events + first, end - first};
}

static struct rb_landmark survey(struct surveyor *surveyor, struct stretch stretch) {
    struct rb_landmark landmark = {0};
    if (stretch.count == 0)
        return landmark;
    struct place last = place_of(surveyor, &stretch.events[stretch.count - 1]);
    landmark.line.hash = last.line;
    landmark.function.hash = last.function;
    for (size_t i = 0; i < stretch.count; i++) {
        struct place place = place_of(surveyor, &stretch.events[i]);
        landmark.line.visits += place.line == last.line;
        landmark.function.visits += place.function == last.function;
        landmark.path = XXH32(&place.function, sizeof place.function, landmark.path);
    }
    return landmark;
}

void rb_add_landmarks(struct rb_trace *trace, struct rb_session *session) {
    const struct rb_decisions *decisions = trace->decisions;
    g_array_set_size(trace->landmarks, 0);
    if (decisions->runs->len > MAX_LANDMARKS ||
        rb_decisions_events(decisions) > RB_MAX_LOGGED_EVENTS)
        return;
    struct rb_lab lab = {.session = session, .budget = budget};
    RB_OWNED(rb_execution) execution = rb_logged_experiment(&lab, decisions);
    if (!rb_lab_close(&lab, NULL) || execution == NULL)
        return;
    g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct surveyor surveyor = {rb_session_symbols(session), places};
    uint64_t before = 0;
    for (size_t i = 0; i < decisions->runs->len; i++) {
        const struct rb_run *run = rb_run_at(decisions, i);
        struct rb_landmark landmark =
            survey(&surveyor, stretch_of(execution->events, before, run->thread, run->events));
        g_array_append_val(trace->landmarks, landmark);
        before += run->events;
    }
}

/* ---- In the other build ---- */

struct follower {
    struct surveyor surveyor;
    struct rb_lab lab;
    const struct rb_trace *trace;
    struct rb_decisions *decisions; /* one run for each of the trace's, perhaps an empty one */
    char *divergence;
};

static struct rb_execution *replay(struct follower *follower, bool logged) {
    RB_OWNED(rb_decisions) plan = rb_decisions_prefix(follower->decisions, 0);
    for (size_t i = 0; i < follower->decisions->runs->len; i++) {
        const struct rb_run *run = rb_run_at(follower->decisions, i);
        rb_decisions_add_run(plan, run->thread, run->events, (run->flags & RB_RUN_STALLS) != 0);
    }
    return logged ? rb_logged_experiment(&follower->lab, plan)
                  : rb_experiment(&follower->lab, plan, 0);
}

/* The events (uint32_t) after which a thread was preempted. */
static GHashTable *preemptions_of(const struct rb_decisions *decisions) {
    GHashTable *events = g_hash_table_new(NULL, NULL);
    uint32_t end = 0;
    for (size_t i = 0; i < decisions->runs->len; i++) {
        end += rb_run_at(decisions, i)->events;
        if ((rb_run_at(decisions, i)->flags & RB_RUN_PREEMPTED) != 0)
            g_hash_table_add(events, GUINT_TO_POINTER(end));
    }
    return events;
}

/* The first run from `first` on that does not do what the trace's did. *before follows along. */
static size_t first_difference(struct follower *follower, const struct rb_execution *execution,
                               size_t first, uint64_t *before) {
    g_autoptr(GHashTable) preemptions = preemptions_of(execution->decisions);
    for (; first < follower->decisions->runs->len; first++) {
        const struct rb_run *run = rb_run_at(follower->decisions, first);
        struct stretch stretch = stretch_of(execution->events, *before, run->thread, run->events);
        bool cut_short =
            (run->flags & RB_RUN_PREEMPTED) == 0 &&
            g_hash_table_contains(preemptions, GUINT_TO_POINTER(*before + run->events));
        if (cut_short || *before + run->events > execution->schedule.events ||
            survey(&follower->surveyor, stretch).path !=
                g_array_index(follower->trace->landmarks, struct rb_landmark, first).path)
            break;
        *before += run->events;
    }
    return first;
}

/* The number of the event that reaches the mark, or 0. */
static uint32_t find_mark(struct surveyor *surveyor, struct stretch stretch, struct rb_mark mark,
                          bool by_line) {
    for (size_t i = 0; i < stretch.count; i++) {
        struct place place = place_of(surveyor, &stretch.events[i]);
        if ((by_line ? place.line : place.function) == mark.hash && --mark.visits == 0)
            return stretch.events[i].number;
    }
    return 0;
}

static void note_divergence(struct follower *follower, size_t run, struct stretch stretch) {
    if (follower->divergence != NULL)
        return;
    uint32_t thread = rb_run_at(follower->decisions, run)->thread;
    g_autofree char *where = NULL;
    for (size_t i = 0; i < stretch.count && where == NULL; i++) {
        const struct rb_frame *frame =
            rb_symbols_location(follower->surveyor.symbols, stretch.events[i].site);
        where = frame != NULL && frame->user ? rb_frame_place(frame) : NULL;
    }
    follower->divergence = g_strdup_printf("after %zu of the trace's %u switches: thread %u %s%s%s",
                                           run, follower->decisions->runs->len - 1, thread,
                                           stretch.count == 0 ? "cannot run" : "takes other steps",
                                           where ? " from " : "", where ? where : "");
}

/* The events that are left of the run under way after event `before`. Its thread may have the next
 * run too, if the clock jumps to end its wait. */
static uint32_t rest_of_run(const struct rb_decisions *decisions, uint64_t before) {
    uint64_t end = 0;
    for (size_t i = 0; i < decisions->runs->len && end <= before; i++)
        end += rb_run_at(decisions, i)->events;
    return end - MIN(end, before);
}

/* Sets the length of run `index`, which starts after event `before`. */
static void adjust(struct follower *follower, size_t index, uint64_t before) {
    struct rb_run *run = rb_run_at(follower->decisions, index);
    uint32_t old = run->events, most = MIN(2 * (uint64_t)old + RB_UNTIL_BLOCKED, RB_MAX_EVENTS);
    run->events = most;
    RB_OWNED(rb_execution) probe = replay(follower, true);
    run->events = old;
    if (probe == NULL)
        return;
    uint32_t length = MIN(most, rest_of_run(probe->decisions, before));
    struct stretch stretch = stretch_of(probe->events, before, run->thread, length);
    note_divergence(follower, index, stretch);

    struct rb_landmark landmark =
        g_array_index(follower->trace->landmarks, struct rb_landmark, index);
    uint32_t reach = stretch.count > 0 ? stretch.events[stretch.count - 1].number - before : 0;
    uint32_t end = find_mark(&follower->surveyor, stretch, landmark.line, true);
    if (end == 0)
        end = find_mark(&follower->surveyor, stretch, landmark.function, false);
    if ((run->flags & RB_RUN_PREEMPTED) == 0 && reach < most)
        run->events = reach; /* it ran until it had to wait, and does so again */
    else
        run->events = end != 0 ? end - before : MIN(old, reach);
}

bool rb_follow(struct rb_trace *trace, struct rb_session *session, char **divergence,
               GError **error) {
    g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    RB_OWNED(rb_decisions) decisions = rb_decisions_copy(trace->decisions);
    struct follower follower = {.surveyor = {rb_session_symbols(session), places},
                                .lab = {.session = session, .budget = budget},
                                .trace = trace,
                                .decisions = decisions};
    size_t runs = trace->landmarks->len, next = 0;
    bool differs = false;
    for (uint64_t before = 0; next < runs;) {
        RB_OWNED(rb_execution) execution = replay(&follower, true);
        if (execution == NULL)
            break;
        if ((next = first_difference(&follower, execution, next, &before)) < runs) {
            adjust(&follower, next, before);
            before += rb_run_at(decisions, next++)->events;
            differs = true;
        }
    }
    if (runs < decisions->runs->len)
        follower.divergence = g_strdup("or may have: the trace holds no source sites to compare");
    else if (follower.divergence == NULL && (differs || next < runs))
        follower.divergence = g_strdup("or may have: the schedule is too long to compare");
    *divergence = follower.divergence;

    follower.lab.budget = budget;
    RB_OWNED(rb_execution) nearest = replay(&follower, false);
    if (nearest == NULL)
        return rb_lab_close(&follower.lab, error);
    rb_decisions_free(trace->decisions);
    trace->decisions = g_steal_pointer(&nearest->decisions);
    g_array_set_size(trace->landmarks, 0);
    g_free(trace->build_id);
    trace->build_id = g_strdup(rb_session_build_id(session));
    return true;
}
