#include "tools/explore/evidence.h"

#include "replay/base/deadline.h"
#include "replay/base/text.h"
#include "replay/study/carry_over.h"
#include "replay/study/confirm.h"

#include <inttypes.h>

/* Of each kind. One missing lock can give hundreds of races, and each trace costs a process. */
enum { SHRUNK_TRACES = 8, SAVED_TRACES = 50 };

/* More than these would pass the limit on a trace's size. An endless loop switches millions of
 * times before the clock stops it, and so long a trace of it helps no one. */
enum { MAX_TRACE_RUNS = 12000000, MAX_TIMEOUT_RUNS = 1000000 };

/* In events. A trace of its own costs a finding about five replays. */
enum { LONG_SCHEDULE = 1000000 };

/* The suite's other tests are waiting. */
static bool is_long_in_suite(const struct rb_evidence *evidence) {
    return evidence->search->visit != NULL &&
           (evidence->schedule.flags & RB_WAS_CUT || evidence->schedule.events > LONG_SCHEDULE);
}

/* On a slow machine, what an event adds to a few replays, and what a run adds to writing a trace.
 */
enum { REPLAYS_US = 1, WRITING_US = 2 };

static bool has_time_for_replays(const struct rb_evidence *evidence) {
    int64_t runs = evidence->plan != NULL ? evidence->plan->runs->len : 0;
    return (int64_t)evidence->schedule.events * REPLAYS_US + runs * WRITING_US < rb_time_left_us();
}

/* All but the longest traces are written even when the time is up. */
static bool has_time_to_write(const struct rb_trace *trace) {
    enum { GRACE_US = 300000 };
    return (int64_t)trace->plan->runs->len * WRITING_US - GRACE_US < rb_time_left_us();
}

/* A schedule may have dozens of races, so each earlier one counts towards the length. */
static bool shares_trace(const struct rb_evidence *evidence, enum rb_kind kind, unsigned rank) {
    uint64_t events = (uint64_t)evidence->schedule.events * MIN(rank + 1, SAVED_TRACES);
    return kind != RB_TIMEOUT &&
           (rb_must_hurry() || !has_time_for_replays(evidence) || is_long_in_suite(evidence) ||
            (kind == RB_DATA_RACE && events > LONG_SCHEDULE));
}

static bool may_share_trace(const struct rb_evidence *evidence) {
    return shares_trace(evidence, RB_DATA_RACE, SAVED_TRACES);
}

void rb_evidence_forget(struct rb_evidence *evidence) {
    g_clear_pointer(&evidence->plan, rb_plan_free);
    g_clear_pointer(&evidence->output, g_free);
    g_clear_pointer(&evidence->inspection, rb_execution_free);
    g_clear_pointer(&evidence->common_trace, g_free);
    evidence->inspected = false;
    evidence->kinds = 0;
    g_array_set_size(evidence->events, 0);
    /* It has the bounds of a trace that was cut. */
    if (is_long_in_suite(evidence))
        g_clear_pointer(&evidence->inspector, rb_session_free);
}

void rb_evidence_clear(struct rb_evidence *evidence) {
    rb_evidence_forget(evidence);
    rb_session_free(evidence->inspector);
    g_array_unref(evidence->events);
}

bool rb_evidence_can_replay(const struct rb_evidence *evidence) {
    return evidence->plan != NULL && rb_report_is_controlled(evidence->report);
}

static uint32_t last_of(const GArray *events) {
    uint32_t last = 0;
    for (guint i = 0; i < events->len; i++)
        last = MAX(last, g_array_index(events, uint32_t, i));
    return last;
}

static struct rb_trace *new_trace(const struct rb_evidence *evidence,
                                  const struct rb_finding *finding) {
    const struct rb_search *search = evidence->search;
    struct rb_trace *trace = rb_trace_new(evidence->report->program, &search->config);
    g_free(trace->build_id);
    trace->build_id = g_strdup(evidence->report->build_id);
    trace->rules = evidence->rules;
    trace->tsan = search->tsan;
    trace->seed = evidence->schedule.seed;
    trace->ignored = search->ignored;
    for (guint i = 0; i < search->suppressions->len; i++)
        g_ptr_array_add(trace->suppressions, g_strdup(search->suppressions->pdata[i]));
    rb_plan_free(trace->plan);
    trace->plan = rb_plan_copy(evidence->plan);
    trace->finding = finding != NULL ? rb_finding_copy(finding) : NULL;
    /* Nothing after its last race is of interest. */
    if (is_long_in_suite(evidence) && evidence->kinds == RB_KIND_BIT(RB_DATA_RACE) &&
        evidence->events->len > 0)
        rb_trace_cut(trace, last_of(evidence->events));
    else if (evidence->schedule.flags & RB_WAS_CUT)
        rb_trace_cut(trace, evidence->schedule.events);
    return trace;
}

static struct rb_config replay_config(const struct rb_search *search,
                                      const struct rb_trace *trace) {
    struct rb_config config = rb_trace_config(trace);
    config.carrier = search->config.carrier;
    config.isolation = search->config.isolation;
    config.bounds |= search->config.bounds;
    return config;
}

const struct rb_execution *rb_evidence_inspect(struct rb_evidence *evidence) {
    if (evidence->inspected)
        return evidence->inspection;
    evidence->inspected = true;
    RB_OWNED(rb_trace) trace = new_trace(evidence, NULL);
    struct rb_config config = replay_config(evidence->search, trace);
    /* Then it may have to confirm a trace, which takes a fresh process. */
    if (may_share_trace(evidence))
        g_clear_pointer(&evidence->inspector, rb_session_free);
    if (evidence->inspector == NULL)
        evidence->inspector = rb_session_open(trace->program, &config, NULL);
    uint32_t flags = evidence->schedule.finding_count == 0 ? RB_WITHOUT_RACES : 0;
    if (evidence->inspector != NULL)
        evidence->inspection =
            rb_execute_with_stacks(evidence->inspector, trace->plan, flags, evidence->events, NULL);
    if (evidence->inspection == NULL)
        g_clear_pointer(&evidence->inspector, rb_session_free);
    return evidence->inspection;
}

static void take_confirmed(struct rb_entry *entry, const struct rb_finding *finding,
                           const char *output) {
    rb_finding_free(entry->finding);
    entry->finding = rb_finding_copy(finding);
    g_free(entry->output);
    entry->output = g_strdup(output);
}

static bool write_trace(const struct rb_evidence *evidence, const struct rb_trace *trace,
                        struct rb_entry *entry, GError **error) {
    if (!has_time_to_write(trace)) {
        g_free(entry->caveat);
        entry->caveat =
            g_strdup_printf("its trace is too long for the time that was left; --seed %" PRIu64
                            " --save FILE writes it",
                            trace->seed);
        return true;
    }
    g_autofree char *name = rb_trace_file_name(trace);
    g_autofree char *path = g_build_filename(evidence->search->out, name, NULL);
    if (!rb_trace_save(trace, path, error)) {
        g_free(entry->caveat);
        entry->caveat = g_strdup_printf("its trace could not be written; --seed %" PRIu64
                                        " runs that schedule again",
                                        trace->seed);
        return false;
    }
    entry->trace = g_steal_pointer(&path);
    return true;
}

static bool attach_own_trace(struct rb_evidence *evidence, struct rb_entry *entry, bool shrink,
                             GError **error) {
    RB_OWNED(rb_trace) trace = new_trace(evidence, entry->finding);
    struct rb_config config = replay_config(evidence->search, trace);
    g_autoptr(GError) unconfirmed = NULL;
    if (rb_prepare_trace(trace, &config, shrink, &unconfirmed))
        take_confirmed(entry, trace->finding, trace->output);
    else
        entry->caveat = g_strdup(unconfirmed->message);
    return write_trace(evidence, trace, entry, error);
}

/* One replay and one trace serve all the findings of the schedule that come here. */
static bool attach_common_trace(struct rb_evidence *evidence, struct rb_entry *entry,
                                GError **error) {
    const struct rb_execution *replay = rb_evidence_inspect(evidence);
    struct rb_finding *again = replay != NULL ? rb_execution_find(replay, entry->finding) : NULL;
    if (again != NULL && replay->divergence == NULL && has_time_for_replays(evidence))
        rb_annotate(evidence->inspection, again, evidence->inspector,
                    (struct rb_budget){.executions = again->kind == RB_DATA_RACE ? 0 : 4,
                                       .events = UINT64_MAX});
    if (replay == NULL)
        entry->caveat = g_strdup(RB_OUT_OF_TIME);
    else if (replay->divergence != NULL)
        entry->caveat = g_strconcat("the replay diverged ", replay->divergence, NULL);
    else if (again == NULL)
        entry->caveat = g_strdup(RB_NOT_REPRODUCED);
    else
        take_confirmed(entry, again, replay->output);
    entry->trace = g_strdup(evidence->common_trace);
    if (entry->trace != NULL)
        return true;
    RB_OWNED(rb_trace) trace = new_trace(evidence, entry->finding);
    g_free(trace->output);
    trace->output = g_strdup(replay != NULL ? replay->output : "");
    if (entry->caveat == NULL && !is_long_in_suite(evidence))
        rb_add_anchors(trace, evidence->inspector);
    bool written = write_trace(evidence, trace, entry, error);
    evidence->common_trace = g_strdup(entry->trace);
    return written;
}

bool rb_evidence_attach(struct rb_evidence *evidence, struct rb_entry *entry, unsigned rank,
                        GError **error) {
    /* Each replay of such a schedule takes the whole --timeout. */
    bool timed_out = evidence->kinds & RB_KIND_BIT(RB_TIMEOUT);
    if (!rb_report_is_controlled(evidence->report))
        entry->caveat = g_strdup("--scheduler threads leaves the order to the system");
    else if (!rb_evidence_can_replay(evidence))
        entry->caveat = g_strdup("the schedule ended before its decisions could be recorded");
    else if (evidence->plan->runs->len >
             (entry->finding->kind == RB_TIMEOUT ? MAX_TIMEOUT_RUNS : MAX_TRACE_RUNS))
        entry->caveat = g_strdup("the schedule is too long for a trace; lower --max-events");
    else if (shares_trace(evidence, entry->finding->kind, rank))
        return attach_common_trace(evidence, entry, error);
    else if (rank >= SAVED_TRACES)
        entry->caveat = g_strdup_printf("only %d findings of a kind get a trace; --seed %" PRIu64
                                        " --save FILE writes one",
                                        SAVED_TRACES, evidence->schedule.seed);
    else
        return attach_own_trace(evidence, entry, rank < SHRUNK_TRACES && !timed_out, error);
    return true;
}

bool rb_evidence_save(struct rb_evidence *evidence, const struct rb_finding *finding,
                      GError **error) {
    const char *path = evidence->search->save;
    if (!rb_evidence_can_replay(evidence))
        return rb_fail(error, RB_STATUS_UNABLE,
                       "cannot write %s: the schedule ended before its decisions could be recorded",
                       path);
    RB_OWNED(rb_trace) trace = new_trace(evidence, finding);
    struct rb_config config = replay_config(evidence->search, trace);
    g_autoptr(GError) unconfirmed = NULL;
    if (!rb_confirm(trace, &config, &unconfirmed)) {
        g_prefix_error(&unconfirmed, "%s may not replay: ", path);
        rb_texts_insert(evidence->report->notes.warnings, unconfirmed->message);
    }
    return rb_trace_save(trace, path, error);
}
