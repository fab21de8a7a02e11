#include "tools/report/report.h"

#include "replay/base/text.h"
#include "replay/trace/suppressions.h"

#include <inttypes.h>
#include <string.h>

static void free_entry(void *data) {
    struct rb_entry *entry = data;
    g_free(entry->identity);
    g_array_unref(entry->keys);
    rb_finding_free(entry->finding);
    g_free(entry->output);
    g_free(entry->trace);
    g_free(entry->caveat);
    g_free(entry);
}

struct rb_report *rb_report_new(struct rb_program *program, const char *scheduler) {
    struct rb_report *report = g_new0(struct rb_report, 1);
    report->program = program;
    report->scheduler = g_strdup(scheduler);
    report->settings = json_object();
    report->preemptions = UINT32_MAX;
    report->entries = g_ptr_array_new_with_free_func(free_entry);
    report->by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    report->by_identity = g_hash_table_new(g_str_hash, g_str_equal);
    report->notes = rb_notes_new();
    return report;
}

void rb_report_free(struct rb_report *report) {
    if (report == NULL)
        return;
    rb_program_free(report->program);
    g_free(report->build_id);
    g_free(report->scheduler);
    json_decref(report->settings);
    g_free(report->error);
    g_free(report->recording);
    g_free(report->test);
    g_free(report->skipped);
    g_hash_table_unref(report->by_key);
    g_hash_table_unref(report->by_identity);
    g_ptr_array_unref(report->entries);
    rb_notes_clear(&report->notes);
    g_free(report);
}

GPtrArray *rb_reports_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)rb_report_free);
}

struct rb_entry *rb_report_entry_of_key(const struct rb_report *report, uint64_t key) {
    return g_hash_table_lookup(report->by_key, &key);
}

struct rb_entry *rb_report_entry(const struct rb_report *report, const char *identity) {
    return g_hash_table_lookup(report->by_identity, identity);
}

struct rb_entry *rb_report_add_entry(struct rb_report *report, enum rb_verdict verdict,
                                     const char *identity) {
    struct rb_entry *entry = g_new0(struct rb_entry, 1);
    entry->verdict = verdict;
    entry->identity = g_strdup(identity);
    entry->keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_ptr_array_add(report->entries, entry);
    g_hash_table_insert(report->by_identity, entry->identity, entry);
    return entry;
}

void rb_report_add_key(struct rb_report *report, struct rb_entry *entry, uint64_t key) {
    if (rb_report_entry_of_key(report, key) != NULL)
        return;
    g_array_append_val(entry->keys, key);
    g_hash_table_insert(report->by_key, g_memdup2(&key, sizeof key), entry);
}

struct rb_entry *rb_report_classify(struct rb_report *report, const struct rb_finding *finding,
                                    uint32_t ignored, const GPtrArray *suppressions) {
    const char *rule = rb_suppressions_match(suppressions, finding);
    enum rb_verdict verdict = ignored & RB_KIND_BIT(finding->kind) ? RB_IGNORED
                              : rule != NULL                       ? RB_SUPPRESSED
                                                                   : RB_REPORTED;
    g_autofree char *identity = verdict == RB_REPORTED     ? rb_finding_identity(finding)
                                : verdict == RB_SUPPRESSED ? g_strdup(rule)
                                                           : g_strdup(rb_kind_name(finding->kind));
    struct rb_entry *entry = rb_report_entry(report, identity);
    if (entry == NULL)
        entry = rb_report_add_entry(report, verdict, identity);
    rb_report_add_key(report, entry, finding->key);
    return entry;
}

void rb_report_count(struct rb_report *report, const struct rb_schedule_reply *schedule,
                     const uint64_t *keys) {
    uint32_t kinds = 0;
    for (uint32_t i = 0; i < schedule->finding_count; i++) {
        struct rb_entry *entry = rb_report_entry_of_key(report, keys[i]);
        if (entry->count == 0)
            entry->first_seed = schedule->seed;
        else if (entry->last_seed == schedule->seed)
            continue;
        entry->count++;
        entry->last_seed = schedule->seed;
        if (entry->verdict == RB_REPORTED)
            kinds |= RB_KIND_BIT(entry->finding->kind);
    }
    for (unsigned kind = 0; kinds >> kind != 0; kind++)
        report->by_kind[kind] += kinds >> kind & 1;
    report->failing += kinds != 0;
    report->schedules++;
    report->events += schedule->events;
    report->restored += (schedule->flags & RB_WAS_RESTORED) != 0;
    report->cut += (schedule->flags & RB_WAS_CUT) != 0;
    report->digest += schedule->digest;
    report->threads = MAX(report->threads, schedule->threads);
    report->next_seed = schedule->seed + 1;
    rb_distinct_add(&report->orders, schedule->order, schedule->seed);
}

const struct rb_finding *rb_report_add_execution(struct rb_report *report,
                                                 const struct rb_execution *execution,
                                                 uint32_t ignored, const GPtrArray *suppressions,
                                                 const char *trace, const char *caveat) {
    const struct rb_finding *reported = NULL;
    uint64_t *keys = g_new(uint64_t, execution->findings->len);
    for (guint i = 0; i < execution->findings->len; i++) {
        const struct rb_finding *finding = execution->findings->pdata[i];
        keys[i] = finding->key;
        struct rb_entry *entry = rb_report_classify(report, finding, ignored, suppressions);
        if (entry->verdict != RB_REPORTED || entry->finding != NULL)
            continue;
        reported = entry->finding = rb_finding_copy(finding);
        entry->output = g_strdup(execution->output);
        entry->trace = g_strdup(trace);
        entry->caveat = g_strdup(caveat);
    }
    struct rb_schedule_reply schedule = execution->schedule;
    schedule.seed = report->next_seed;
    schedule.finding_count = execution->findings->len;
    rb_report_count(report, &schedule, keys);
    g_free(keys);
    return reported;
}

void rb_report_drop_outdone_warnings(struct rb_report *report) {
    GPtrArray *warnings = report->notes.warnings;
    for (guint i = warnings->len; i-- > 0 && report->by_kind[RB_DEADLOCK] > 0;)
        if (g_str_has_prefix(warnings->pdata[i], RB_LOCK_ORDER_WARNING))
            g_ptr_array_remove_index(warnings, i);
}

bool rb_report_is_controlled(const struct rb_report *report) {
    return strcmp(report->scheduler, "threads") != 0;
}

bool rb_report_is_replay(const struct rb_report *report) {
    return strcmp(report->scheduler, "replay") == 0;
}

bool rb_report_is_exhaustive(const struct rb_report *report) {
    return strcmp(report->scheduler, "exhaustive") == 0;
}

char *rb_report_title(const struct rb_report *report) {
    const struct rb_program *program = report->program;
    if (report->test != NULL)
        return g_strdup(report->test);
    if (program->scenario == NULL)
        return g_path_get_basename(program->argv[0]);
    /* Only a model has arguments, and the first is its file. */
    g_autofree char *file = program->argv[1] != NULL ? g_path_get_basename(program->argv[1]) : NULL;
    return g_strjoin(" ", program->scenario, program->variant, file != NULL ? "on" : NULL, file,
                     NULL);
}

uint32_t rb_report_kinds(const struct rb_report *report) {
    uint32_t kinds = 0;
    for (unsigned kind = 0; kind < RB_KIND_COUNT; kind++)
        kinds |= report->by_kind[kind] > 0 ? RB_KIND_BIT(kind) : 0;
    return kinds;
}

unsigned rb_report_finding_count(const struct rb_report *report) {
    unsigned count = 0;
    for (guint i = 0; i < report->entries->len; i++)
        count += ((const struct rb_entry *)report->entries->pdata[i])->verdict == RB_REPORTED;
    return count;
}

uint32_t rb_report_missing_kinds(const struct rb_report *report) {
    /* Another shard may show them, and --fail-fast stops before a second kind can. */
    if (report->shards > 1 || report->ending == RB_ENDING_FAIL_FAST)
        return 0;
    return report->expected & ~rb_report_kinds(report);
}

uint32_t rb_report_stray_kinds(const struct rb_report *report) {
    return rb_report_kinds(report) & ~(report->expected | report->allowed);
}

/* Whether the run did enough for its silence to mean something. */
static bool check_effort(const struct rb_report *report, GError **error) {
    g_autofree char *title = rb_report_title(report);
    if (report->ending == RB_ENDING_INTERRUPTED)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "interrupted after %" PRIu64 " schedule%s of %s; add --resume to go on",
                       report->schedules, rb_plural(report->schedules), title);
    if (report->ending == RB_ENDING_TIME && report->schedules == 0)
        return rb_fail(error, RB_STATUS_UNABLE, "no schedule of %s finished in time; raise --time",
                       title);
    if (report->complete && report->schedules == 0)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "the search of %s is complete before seed %" PRIu64 "; lower --seed", title,
                       report->first_seed);
    if (report->schedules > 0 && report->cut == report->schedules)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "no schedule of %s ended: each was cut at a bound; raise --time, --timeout "
                       "or --max-events",
                       title);
    if (report->schedules > 0 && report->threads < 2 && !rb_report_is_replay(report))
        return rb_fail(error, RB_STATUS_UNABLE,
                       "%s never started a second thread, so no order was tested; check its "
                       "arguments, or raise --cpus if it sizes a pool by them",
                       title);
    return true;
}

enum rb_status rb_report_status(const struct rb_report *report, GError **error) {
    if (report->ending == RB_ENDING_ERROR) {
        rb_fail(error, RB_STATUS_UNABLE, "%s", report->error);
        return RB_STATUS_UNABLE;
    }
    if (rb_report_stray_kinds(report) != 0)
        return RB_STATUS_FOUND;
    bool showed_its_fault = report->failing > 0 && report->ending != RB_ENDING_INTERRUPTED;
    if (!showed_its_fault && !check_effort(report, error))
        return RB_STATUS_UNABLE;
    return rb_report_missing_kinds(report) != 0 ? RB_STATUS_FOUND : RB_STATUS_CLEAN;
}

bool rb_report_coverage(const struct rb_report *report, struct rb_coverage *coverage) {
    uint64_t late_seed = report->next_seed - (report->schedules + 9) / 10;
    uint64_t orders = rb_distinct_since(&report->orders, 0);
    *coverage = (struct rb_coverage){
        .orders = MIN(orders, report->schedules),
        .pairs = rb_distinct_since(&report->pairs, 0),
        .late_orders =
            MIN(rb_distinct_since(&report->orders, late_seed), report->next_seed - late_seed),
        .late_pairs = rb_distinct_since(&report->pairs, late_seed),
        .exact = rb_distinct_is_exact(&report->orders) && rb_distinct_is_exact(&report->pairs),
    };
    return rb_report_is_controlled(report) && report->schedules > 1;
}
