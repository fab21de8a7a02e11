/* The library tells findings apart by keys, which are finer than a user's "kind and place". Each
 * key is filed once, at the first seed that shows it, so nothing depends on which worker was
 * quickest. */
#include "tools/explore/gather.h"

#include "replay/base/text.h"
#include "replay/study/confirm.h"

#include <inttypes.h>

/* Of each kind. One missing lock can give hundreds of races, and each trace costs a process. */
enum { SHRUNK_TRACES = 8, SAVED_TRACES = 50 };

/* More than these would pass the limit on a trace's size. An endless loop switches millions of
 * times before the clock stops it, and so long a trace of it helps no one. */
enum { MAX_TRACE_RUNS = 12000000, MAX_TIMEOUT_RUNS = 1000000 };

struct rb_gatherer {
    const struct rb_search *search;
    struct rb_report *report;
    enum rb_rules rules;
    unsigned findings[RB_KIND_COUNT];
    GHashTable *sightings;        /* a key that is not yet filed -> its finding */
    struct rb_session *inspector; /* replays schedules for their stacks; started when needed */

    /* Of the schedule whose replies are coming in; each may be NULL. */
    struct rb_full_plan *plan;
    char *output;
    struct rb_execution *inspection;
    bool inspected;
    bool timed_out; /* so each replay of it takes the whole --timeout */
};

struct rb_gatherer *rb_gatherer_new(const struct rb_search *search, struct rb_report *report,
                                    enum rb_rules rules) {
    struct rb_gatherer *gatherer = g_new0(struct rb_gatherer, 1);
    gatherer->search = search;
    gatherer->report = report;
    gatherer->rules = rules;
    gatherer->sightings =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)rb_finding_free);
    for (guint i = 0; i < report->entries->len; i++) {
        const struct rb_entry *entry = report->entries->pdata[i];
        if (entry->verdict == RB_REPORTED)
            gatherer->findings[entry->finding->kind]++;
    }
    return gatherer;
}

static void forget_schedule(struct rb_gatherer *gatherer) {
    g_clear_pointer(&gatherer->plan, rb_plan_free);
    g_clear_pointer(&gatherer->output, g_free);
    g_clear_pointer(&gatherer->inspection, rb_execution_free);
    gatherer->inspected = gatherer->timed_out = false;
}

void rb_gatherer_free(struct rb_gatherer *gatherer) {
    if (gatherer == NULL)
        return;
    forget_schedule(gatherer);
    rb_session_free(gatherer->inspector);
    g_hash_table_unref(gatherer->sightings);
    g_free(gatherer);
}

static bool can_replay(const struct rb_gatherer *gatherer) {
    return gatherer->plan != NULL && rb_report_is_controlled(gatherer->report);
}

static struct rb_config replay_config(const struct rb_gatherer *gatherer) {
    struct rb_config config = gatherer->search->config;
    config.output = RB_OUTPUT_CAPTURE;
    g_strlcpy(config.strategy, rb_default_config().strategy, sizeof config.strategy);
    return config;
}

/* Whether the one frame that exploring keeps is too little to say where a finding belongs. */
static bool needs_stacks(const struct rb_search *search, const struct rb_finding *finding) {
    if (finding->kind == RB_TIMEOUT || search->ignored & RB_KIND_BIT(finding->kind))
        return false;
    if (finding->kind == RB_DATA_RACE && search->suppressions->len > 0)
        return true;
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        const struct rb_frame *location = rb_stack_location(party->stack);
        if (party->culprit && (location == NULL || !location->user))
            return true;
    }
    return false;
}

/* One replay serves all the new keys of a schedule. */
static void inspect(struct rb_gatherer *gatherer) {
    gatherer->inspected = true;
    struct rb_config config = replay_config(gatherer);
    if (gatherer->inspector == NULL)
        gatherer->inspector = rb_session_open(gatherer->report->program, &config, NULL);
    if (gatherer->inspector != NULL)
        gatherer->inspection =
            rb_execute_with_stacks(gatherer->inspector, gatherer->plan, 0, NULL, NULL);
    if (gatherer->inspection == NULL)
        g_clear_pointer(&gatherer->inspector, rb_session_free);
}

/* If the replay does not show it, the sighting stands: with fewer frames it can only match fewer
 * suppressions. */
static const struct rb_finding *with_stacks(struct rb_gatherer *gatherer,
                                            const struct rb_finding *sighting) {
    if (!can_replay(gatherer) || !needs_stacks(gatherer->search, sighting))
        return sighting;
    if (!gatherer->inspected)
        inspect(gatherer);
    const struct rb_finding *whole =
        gatherer->inspection != NULL ? rb_execution_find(gatherer->inspection, sighting) : NULL;
    return whole != NULL && whole->key == sighting->key ? whole : sighting;
}

static struct rb_trace *new_trace(const struct rb_gatherer *gatherer, uint64_t seed,
                                  const struct rb_finding *finding) {
    const struct rb_search *search = gatherer->search;
    struct rb_trace *trace = rb_trace_new(gatherer->report->program, &search->config);
    g_free(trace->build_id);
    trace->build_id = g_strdup(gatherer->report->build_id);
    trace->rules = gatherer->rules;
    trace->tsan = search->tsan;
    trace->seed = seed;
    trace->ignored = search->ignored;
    for (guint i = 0; i < search->suppressions->len; i++)
        g_ptr_array_add(trace->suppressions, g_strdup(search->suppressions->pdata[i]));
    rb_plan_free(trace->plan);
    trace->plan = rb_plan_copy(gatherer->plan);
    trace->finding = finding != NULL ? rb_finding_copy(finding) : NULL;
    return trace;
}

static bool save_trace(struct rb_gatherer *gatherer, struct rb_entry *entry, uint64_t seed,
                       bool shrink, GError **error) {
    RB_OWNED(rb_trace) trace = new_trace(gatherer, seed, entry->finding);
    struct rb_config config = replay_config(gatherer);
    g_autoptr(GError) unconfirmed = NULL;
    if (rb_prepare_trace(trace, &config, shrink, &unconfirmed)) {
        rb_finding_free(entry->finding);
        entry->finding = rb_finding_copy(trace->finding);
        g_free(entry->output);
        entry->output = g_strdup(trace->output);
    }
    g_autofree char *name = rb_trace_file_name(trace);
    g_autofree char *path = g_build_filename(gatherer->search->out, name, NULL);
    if (!rb_trace_save(trace, path, error)) {
        entry->caveat = g_strdup_printf(
            "its trace could not be written; --seed %" PRIu64 " runs that schedule again", seed);
        return false;
    }
    entry->trace = g_steal_pointer(&path);
    entry->caveat = unconfirmed != NULL ? g_strdup(unconfirmed->message) : NULL;
    return true;
}

static bool fill_entry(struct rb_gatherer *gatherer, struct rb_entry *entry,
                       const struct rb_finding *finding, uint64_t seed, GError **error) {
    entry->finding = rb_finding_copy(finding);
    entry->output = g_strdup(gatherer->output);
    unsigned rank = gatherer->findings[finding->kind]++;
    if (!rb_report_is_controlled(gatherer->report))
        entry->caveat = g_strdup("--scheduler threads leaves the order to the system");
    else if (!can_replay(gatherer))
        entry->caveat = g_strdup("the schedule ended before its decisions could be recorded");
    else if (gatherer->plan->runs->len >
             (finding->kind == RB_TIMEOUT ? MAX_TIMEOUT_RUNS : MAX_TRACE_RUNS))
        entry->caveat = g_strdup("the schedule is too long for a trace; lower --max-events");
    else if (rank >= SAVED_TRACES)
        entry->caveat = g_strdup_printf("only %d findings of a kind get a trace; --seed %" PRIu64
                                        " --save FILE writes one",
                                        SAVED_TRACES, seed);
    else
        return save_trace(gatherer, entry, seed, rank < SHRUNK_TRACES && !gatherer->timed_out,
                          error);
    return true;
}

/* The trace of --seed and --save: exactly as it ran, with the last of its findings. */
static bool save_schedule(struct rb_gatherer *gatherer, uint64_t seed,
                          const struct rb_finding *finding, GError **error) {
    if (!can_replay(gatherer))
        return rb_fail(error, RB_STATUS_UNABLE,
                       "cannot write %s: the schedule ended before its decisions could be recorded",
                       gatherer->search->save);
    RB_OWNED(rb_trace) trace = new_trace(gatherer, seed, finding);
    struct rb_config config = replay_config(gatherer);
    g_autoptr(GError) unconfirmed = NULL;
    if (!rb_confirm(trace, &config, &unconfirmed)) {
        g_prefix_error(&unconfirmed, "%s may not replay: ", gatherer->search->save);
        rb_texts_insert(gatherer->report->notes.warnings, unconfirmed->message);
    }
    return rb_trace_save(trace, gatherer->search->save, error);
}

/* A pass means little if the same decisions can lead elsewhere. */
static void repeat_pass(struct rb_gatherer *gatherer, const struct rb_schedule_reply *schedule) {
    inspect(gatherer);
    const struct rb_execution *again = gatherer->inspection;
    if (again == NULL || (again->divergence == NULL && again->findings->len == 0 &&
                          again->schedule.events == schedule->events))
        return;
    static const char text[] =
        "a schedule that passed went another way when its decisions were replayed, so the program "
        "depends on something outside the schedule, such as a file, and its traces may not replay";
    rb_texts_insert(gatherer->report->notes.warnings, text);
    rb_notes_assume(&gatherer->report->notes, "outside", text);
}

static bool check_keys(const struct rb_gatherer *gatherer, const uint64_t *keys, uint32_t count,
                       GError **error) {
    for (uint32_t i = 0; i < count; i++)
        if (rb_report_entry_of_key(gatherer->report, keys[i]) == NULL &&
            !g_hash_table_contains(gatherer->sightings, &keys[i]))
            return rb_fail(error, RB_STATUS_UNABLE,
                           "%s named a finding that it never described; it may have overwritten "
                           "racebench's memory",
                           gatherer->report->program->argv[0]);
    return true;
}

static bool count_schedule(struct rb_gatherer *gatherer, const struct rb_schedule_reply *schedule,
                           GError **error) {
    const struct rb_search *search = gatherer->search;
    const uint64_t *keys = (const uint64_t *)(schedule + 1);
    if (!check_keys(gatherer, keys, schedule->finding_count, error))
        return false;
    bool saved = true;
    const struct rb_finding *last = NULL;
    for (uint32_t i = 0; i < schedule->finding_count; i++) {
        if (rb_report_entry_of_key(gatherer->report, keys[i]) != NULL)
            continue;
        const struct rb_finding *finding =
            with_stacks(gatherer, g_hash_table_lookup(gatherer->sightings, &keys[i]));
        struct rb_entry *entry =
            rb_report_classify(gatherer->report, finding, search->ignored, search->suppressions);
        if (entry->verdict != RB_REPORTED)
            continue;
        last = finding;
        if (entry->finding == NULL)
            saved &= fill_entry(gatherer, entry, finding, schedule->seed, saved ? error : NULL);
    }
    rb_report_count(gatherer->report, schedule, keys);
    if (schedule->finding_count == 0 && can_replay(gatherer) && !search->one_seed)
        repeat_pass(gatherer, schedule);
    if (search->save != NULL && saved)
        saved = save_schedule(gatherer, schedule->seed, last, error);
    if (g_hash_table_size(gatherer->sightings) > 0)
        for (uint32_t i = 0; i < schedule->finding_count; i++)
            g_hash_table_remove(gatherer->sightings, &keys[i]);
    return saved;
}

static void note_sighting(struct rb_gatherer *gatherer, const struct rb_finding_reply *reply,
                          struct rb_symbols *symbols) {
    gatherer->timed_out |= reply->kind == RB_TIMEOUT;
    if (rb_report_entry_of_key(gatherer->report, reply->key) != NULL)
        return;
    struct rb_finding *finding = rb_finding_decode(reply, symbols);
    g_hash_table_replace(gatherer->sightings, &finding->key, finding);
}

bool rb_gather(struct rb_gatherer *gatherer, const struct rb_reply *reply,
               struct rb_symbols *symbols, GError **error) {
    struct rb_report *report = gatherer->report;
    bool well = true;
    switch (reply->type) {
    case RB_REPLY_FINDING:
        note_sighting(gatherer, reply->body, symbols);
        break;
    case RB_REPLY_PLAN:
        g_clear_pointer(&gatherer->plan, rb_plan_free);
        gatherer->plan = rb_plan_decode(reply->body);
        break;
    case RB_REPLY_OUTPUT:
        g_free(gatherer->output);
        gatherer->output = rb_output_decode(reply);
        break;
    case RB_REPLY_PAIR: {
        const struct rb_pair_reply *pair = reply->body;
        rb_distinct_add(&report->pairs, (uint64_t)pair->first << 32 | pair->then,
                        report->next_seed);
        break;
    }
    case RB_REPLY_SCHEDULE:
        if (((const struct rb_schedule_reply *)reply->body)->seed >= report->next_seed)
            well = count_schedule(gatherer, reply->body, error);
        forget_schedule(gatherer);
        break;
    case RB_REPLY_DONE:
        report->complete = ((const struct rb_done_reply *)reply->body)->complete != 0;
        report->surprises = ((const struct rb_done_reply *)reply->body)->max_surprises;
        break;
    default:
        break;
    }
    return well;
}
