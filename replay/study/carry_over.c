/* Replays the old plan leniently and compares each run with its anchor. Where one differs,
 * its thread is let run on to find the anchor, and the run's length is set to reach it. */
#include "replay/study/carry_over.h"

#include "replay/study/experiment.h"
#include "replay/symbols/source.h"

#include <xxhash.h>

enum { MAX_ANCHORS = 10000 };

/* Each run that differs costs two replays. */
static const struct rb_budget budget = {.executions = 2000, .events = 40000000};

struct site_hashes {
    uint32_t line;
    uint32_t function;
};

struct hasher {
    struct rb_symbols *symbols;
    GHashTable *by_site; /* site -> struct site_hashes */
};

/* The events of one log that belong to a run. */
struct stretch {
    const struct rb_event_reply *events;
    size_t count;
};

static uint32_t hash_text(const char *text, uint32_t seed) {
    return XXH32(text, strlen(text), seed);
}

/* By the innermost function, which inlining does not change. A region's name has its line, which
 * an edit does. */
static struct site_hashes hashes_of(struct hasher *hasher, const struct rb_event_reply *event) {
    struct site_hashes *hashes =
        g_hash_table_lookup(hasher->by_site, GUINT_TO_POINTER(event->site));
    if (hashes == NULL) {
        g_autoptr(GPtrArray) stack = rb_symbols_stack(hasher->symbols, &event->site, 1);
        const struct rb_frame *frame = stack->len > 0 ? stack->pdata[0] : NULL;
        hashes = g_new(struct site_hashes, 1);
        const char *function = frame != NULL ? frame->outlined ?: frame->function : NULL;
        hashes->function = hash_text(function != NULL ? function : "", 0);
        hashes->line = hash_text(rb_source_of(frame), hashes->function);
        g_hash_table_insert(hasher->by_site, GUINT_TO_POINTER(event->site), hashes);
    }
    return (struct site_hashes){hashes->line + event->op, hashes->function + event->op};
}

/* The events after event `before`, at most `most`, for as long as they are `thread`'s. */
static struct stretch stretch_of(const GArray *logged_events, uint64_t before, uint32_t thread,
                                 uint32_t most) {
    const struct rb_event_reply *events = (const void *)logged_events->data;
    size_t first = 0;
    for (size_t high = logged_events->len; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (events[middle].number <= before)
            first = middle + 1;
        else
            high = middle;
    }
    size_t end = first;
    while (end < logged_events->len && events[end].thread == thread &&
           events[end].number <= before + most)
        end++;
    return (struct stretch){events + first, end - first};
}

static struct rb_source_anchor anchor_of(struct hasher *hasher, struct stretch stretch) {
    struct rb_source_anchor anchor = {0};
    if (stretch.count == 0)
        return anchor;
    struct site_hashes last = hashes_of(hasher, &stretch.events[stretch.count - 1]);
    anchor.line.hash = last.line;
    anchor.function.hash = last.function;
    for (size_t i = 0; i < stretch.count; i++) {
        struct site_hashes hashes = hashes_of(hasher, &stretch.events[i]);
        anchor.line.visits += hashes.line == last.line;
        anchor.function.visits += hashes.function == last.function;
        anchor.path = XXH32(&hashes.function, sizeof hashes.function, anchor.path);
    }
    return anchor;
}

void rb_add_anchors(struct rb_trace *trace, struct rb_session *session) {
    const struct rb_full_plan *plan = trace->plan;
    g_array_set_size(trace->anchors, 0);
    if (plan->runs->len > MAX_ANCHORS || rb_plan_events(plan) > RB_MAX_LOGGED_EVENTS)
        return;
    struct rb_study study = {.session = session, .budget = budget};
    RB_OWNED(rb_execution) execution = rb_logged_experiment(&study, plan);
    if (!rb_study_end(&study, NULL) || execution == NULL)
        return;
    g_autoptr(GHashTable) by_site = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct hasher hasher = {rb_session_symbols(session), by_site};
    uint64_t before = 0;
    for (size_t i = 0; i < plan->runs->len; i++) {
        const struct rb_run *run = rb_run_at(plan, i);
        struct rb_source_anchor anchor =
            anchor_of(&hasher, stretch_of(execution->events, before, run->thread, run->events));
        g_array_append_val(trace->anchors, anchor);
        before += run->events;
    }
}

/* ---- In the other build ---- */

struct transfer {
    struct hasher hasher;
    struct rb_study study;
    const struct rb_trace *trace;
    struct rb_full_plan *plan; /* one run for each of the trace's, perhaps an empty one */
    char *divergence;
};

static struct rb_execution *replay(struct transfer *transfer, bool logged) {
    RB_OWNED(rb_full_plan) compact = rb_plan_compact(transfer->plan);
    return logged ? rb_logged_experiment(&transfer->study, compact)
                  : rb_experiment(&transfer->study, compact, 0);
}

/* The events (uint32_t) after which a thread was preempted. */
static GHashTable *preemptions_of(const struct rb_full_plan *plan) {
    GHashTable *events = g_hash_table_new(NULL, NULL);
    uint32_t end = 0;
    for (size_t i = 0; i < plan->runs->len; i++) {
        end += rb_run_at(plan, i)->events;
        if ((rb_run_at(plan, i)->flags & RB_RUN_PREEMPTED) != 0)
            g_hash_table_add(events, GUINT_TO_POINTER(end));
    }
    return events;
}

/* The first run from `first` on that does not do what the trace's did. *before follows along. */
static size_t first_difference(struct transfer *transfer, const struct rb_execution *execution,
                               size_t first, uint64_t *before) {
    g_autoptr(GHashTable) preemptions = preemptions_of(execution->plan);
    for (; first < transfer->plan->runs->len; first++) {
        const struct rb_run *run = rb_run_at(transfer->plan, first);
        struct stretch stretch = stretch_of(execution->events, *before, run->thread, run->events);
        bool cut_short =
            (run->flags & RB_RUN_PREEMPTED) == 0 &&
            g_hash_table_contains(preemptions, GUINT_TO_POINTER(*before + run->events));
        if (cut_short || *before + run->events > execution->schedule.events ||
            anchor_of(&transfer->hasher, stretch).path !=
                g_array_index(transfer->trace->anchors, struct rb_source_anchor, first).path)
            break;
        *before += run->events;
    }
    return first;
}

/* The number of the event that reaches the key, or 0. */
static uint32_t find_key(struct hasher *hasher, struct stretch stretch, struct rb_anchor_key key,
                         bool by_line) {
    for (size_t i = 0; i < stretch.count; i++) {
        struct site_hashes hashes = hashes_of(hasher, &stretch.events[i]);
        if ((by_line ? hashes.line : hashes.function) == key.hash && --key.visits == 0)
            return stretch.events[i].number;
    }
    return 0;
}

static void note_divergence(struct transfer *transfer, size_t run, struct stretch stretch) {
    if (transfer->divergence != NULL)
        return;
    uint32_t thread = rb_run_at(transfer->plan, run)->thread;
    g_autofree char *where = NULL;
    for (size_t i = 0; i < stretch.count && where == NULL; i++) {
        const struct rb_frame *frame =
            rb_symbols_location(transfer->hasher.symbols, stretch.events[i].site);
        where = frame != NULL && frame->user ? rb_frame_place(frame) : NULL;
    }
    transfer->divergence = g_strdup_printf("after %zu of the trace's %u switches: thread %u %s%s%s",
                                           run, transfer->plan->runs->len - 1, thread,
                                           stretch.count == 0 ? "cannot run" : "takes other steps",
                                           where ? " from " : "", where ? where : "");
}

/* The events that are left of the run under way after event `before`. Its thread may have the next
 * run too, if the clock jumps to end its wait. */
static uint32_t rest_of_run(const struct rb_full_plan *plan, uint64_t before) {
    uint64_t end = 0;
    for (size_t i = 0; i < plan->runs->len && end <= before; i++)
        end += rb_run_at(plan, i)->events;
    return end - MIN(end, before);
}

/* Sets the length of run `index`, which starts after event `before`. */
static void adjust(struct transfer *transfer, size_t index, uint64_t before) {
    struct rb_run *run = rb_run_at(transfer->plan, index);
    uint32_t old = run->events, most = MIN(2 * (uint64_t)old + RB_UNTIL_BLOCKED, RB_MAX_EVENTS);
    run->events = most;
    RB_OWNED(rb_execution) trial = replay(transfer, true);
    run->events = old;
    if (trial == NULL)
        return;
    uint32_t length = MIN(most, rest_of_run(trial->plan, before));
    struct stretch stretch = stretch_of(trial->events, before, run->thread, length);
    note_divergence(transfer, index, stretch);

    struct rb_source_anchor anchor =
        g_array_index(transfer->trace->anchors, struct rb_source_anchor, index);
    uint32_t reach = stretch.count > 0 ? stretch.events[stretch.count - 1].number - before : 0;
    uint32_t end = find_key(&transfer->hasher, stretch, anchor.line, true);
    if (end == 0)
        end = find_key(&transfer->hasher, stretch, anchor.function, false);
    if ((run->flags & RB_RUN_PREEMPTED) == 0 && reach < most)
        run->events = reach; /* it ran until it had to wait, and does so again */
    else
        run->events = end != 0 ? end - before : MIN(old, reach);
}

bool rb_carry_over(struct rb_trace *trace, struct rb_session *session, char **divergence,
                   GError **error) {
    g_autoptr(GHashTable) by_site = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    RB_OWNED(rb_full_plan) plan = rb_plan_copy(trace->plan);
    struct transfer transfer = {.hasher = {rb_session_symbols(session), by_site},
                                .study = {.session = session, .budget = budget},
                                .trace = trace,
                                .plan = plan};
    size_t runs = trace->anchors->len, next = 0;
    bool differs = false;
    for (uint64_t before = 0; next < runs;) {
        RB_OWNED(rb_execution) execution = replay(&transfer, true);
        if (execution == NULL)
            break;
        if ((next = first_difference(&transfer, execution, next, &before)) < runs) {
            adjust(&transfer, next, before);
            before += rb_run_at(plan, next++)->events;
            differs = true;
        }
    }
    if (runs < plan->runs->len)
        transfer.divergence = g_strdup("or may have: the trace holds no source sites to compare");
    else if (transfer.divergence == NULL && (differs || next < runs))
        transfer.divergence = g_strdup("or may have: the schedule is too long to compare");
    *divergence = transfer.divergence;

    transfer.study.budget = budget;
    RB_OWNED(rb_execution) nearest = replay(&transfer, false);
    if (nearest == NULL)
        return rb_study_end(&transfer.study, error);
    rb_plan_free(trace->plan);
    trace->plan = g_steal_pointer(&nearest->plan);
    g_array_set_size(trace->anchors, 0);
    g_free(trace->build_id);
    trace->build_id = g_strdup(rb_session_build_id(session));
    trace->rules = rb_session_rules(session);
    return true;
}
