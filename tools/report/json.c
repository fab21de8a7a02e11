#include "tools/report/json.h"

#include "tools/report/groups.h"
#include "tools/report/suite.h"

#include <string.h>

static const char *const endings[RB_ENDING_COUNT] = {
    [RB_ENDING_FINISHED] = "finished",       [RB_ENDING_FAIL_FAST] = "fail-fast",
    [RB_ENDING_TIMEOUTS] = "timeouts",       [RB_ENDING_TIME] = "time",
    [RB_ENDING_INTERRUPTED] = "interrupted", [RB_ENDING_ERROR] = "error",
};

/* For each verdict, the array of its entries and the field that holds an entry's identity. */
static const struct {
    const char *array;
    const char *identity;
} verdicts[] = {
    [RB_REPORTED] = {"findings", "identity"},
    [RB_IGNORED] = {"ignored", "kind"},
    [RB_SUPPRESSED] = {"suppressed", "rule"},
};

static void set_number(json_t *object, const char *key, uint64_t value) {
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static void set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, rb_json_text(text));
}

static json_t *entry_to_json(const struct rb_entry *entry, guint group, bool mergeable) {
    json_t *json = json_object();
    g_autoptr(json_t) finding = entry->finding != NULL ? rb_finding_to_json(entry->finding) : NULL;
    if (finding != NULL) {
        json_object_set(json, "kind", json_object_get(finding, "kind"));
        json_object_set(json, "message", json_object_get(finding, "message"));
    }
    if (finding == NULL || mergeable)
        set_text(json, verdicts[entry->verdict].identity, entry->identity);
    set_number(json, "count", entry->count);
    set_number(json, "first_seed", entry->first_seed);
    if (finding != NULL) {
        set_number(json, "group", group);
        set_text(json, "trace", entry->trace);
        json_object_set_new(json, "replayable", json_boolean(entry->caveat == NULL));
        set_text(json, "caveat", entry->caveat);
        json_object_update(json, finding);
        set_text(json, "output", entry->output);
    }
    if (mergeable) {
        json_t *keys = json_array();
        for (guint i = 0; i < entry->keys->len; i++)
            json_array_append_new(keys, rb_json_hex(g_array_index(entry->keys, uint64_t, i)));
        json_object_set_new(json, "keys", keys);
    }
    return json;
}

/* An entry -> the number of its group, from 1. */
static GHashTable *number_groups(const struct rb_report *report) {
    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = rb_report_groups(report, false);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        for (guint j = 0; j < group->len; j++)
            g_hash_table_insert(numbers, group->pdata[j], GUINT_TO_POINTER(i + 1));
    }
    return numbers;
}

static void add_entries(const struct rb_report *report, bool mergeable, json_t *json) {
    json_t *kinds = json_object();
    for (unsigned kind = 0; kind < RB_KIND_COUNT; kind++)
        if (report->by_kind[kind] > 0)
            set_number(kinds, rb_kind_name(kind), report->by_kind[kind]);
    json_object_set_new(json, "kinds", kinds);
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++)
        json_object_set_new(json, verdicts[i].array, json_array());
    g_autoptr(GHashTable) groups = number_groups(report);
    for (guint i = 0; i < report->entries->len; i++) {
        const struct rb_entry *entry = report->entries->pdata[i];
        json_array_append_new(
            json_object_get(json, verdicts[entry->verdict].array),
            entry_to_json(entry, GPOINTER_TO_UINT(g_hash_table_lookup(groups, entry)), mergeable));
    }
}

static json_t *coverage_to_json(const struct rb_report *report) {
    struct rb_coverage coverage;
    if (!rb_report_coverage(report, &coverage))
        return json_null();
    json_t *json = json_object();
    set_number(json, "orders", coverage.orders);
    set_number(json, "pairs", coverage.pairs);
    set_number(json, "late_orders", coverage.late_orders);
    set_number(json, "late_pairs", coverage.late_pairs);
    json_object_set_new(
        json, "growing",
        json_boolean(!report->complete && coverage.late_orders + coverage.late_pairs > 0));
    json_object_set_new(json, "exact", json_boolean(coverage.exact));
    return json;
}

static void add_totals(const struct rb_report *report, json_t *json) {
    set_text(json, "scheduler", report->scheduler);
    set_number(json, "schedules", report->schedules);
    set_number(json, "failing", report->failing);
    set_number(json, "cut", report->cut);
    set_number(json, "events", report->events);
    json_object_set_new(json, "seconds", json_real(report->seconds));
    json_object_set_new(json, "digest",
                        rb_report_is_controlled(report) ? rb_json_hex(report->digest)
                                                        : json_null());
    set_number(json, "first_seed", report->first_seed);
    set_number(json, "next_seed", report->next_seed);
    set_number(json, "threads", report->threads);
    set_number(json, "restored", report->restored);
    set_text(json, "ending", endings[report->ending]);
    g_autofree char *trouble = report->test != NULL ? rb_test_trouble(report) : NULL;
    set_text(json, "error", trouble != NULL ? trouble : report->error);
    if (report->recording != NULL)
        set_text(json, "recording", report->recording);
    if (rb_report_is_exhaustive(report) || report->complete) {
        json_t *preemptions =
            report->preemptions != UINT32_MAX ? json_integer(report->preemptions) : json_null();
        json_object_set_new(json, "complete", json_boolean(report->complete));
        json_object_set_new(json, "bounds",
                            json_pack("{s:o, s:I}", "preemptions", preemptions, "surprises",
                                      (json_int_t)report->surprises));
    }
    json_object_set_new(json, "coverage", coverage_to_json(report));
}

json_t *rb_shard_to_json(uint32_t shard, uint32_t shards) {
    return json_pack("{s:I, s:I}", "index", (json_int_t)shard, "count", (json_int_t)shards);
}

void rb_read_shard(struct rb_reader *reader, const json_t *object, uint32_t *shard,
                   uint32_t *shards) {
    if (!rb_json_has(object, "shard"))
        return;
    const json_t *json = rb_read_object(reader, object, "shard");
    *shard = rb_read_u32(reader, json, "index");
    *shards = rb_read_u32(reader, json, "count");
    if (*shard < 1 || *shard > *shards || *shards > RB_MAX_SHARDS)
        rb_reader_reject(reader, "shard");
}

json_t *rb_report_to_json(const struct rb_report *report, bool mergeable) {
    json_t *json = json_pack("{s:i}", "format", RB_FORMAT);
    if (report->test != NULL) {
        set_text(json, "name", report->test);
        set_text(json, "status", rb_test_status_name(rb_test_status(report)));
        set_text(json, "skipped", report->skipped);
        json_object_set_new(json, "fails_without_interleaving",
                            json_boolean(report->fails_without_interleaving));
    }
    rb_program_add_json(report->program, json);
    if (report->judged) {
        json_object_set_new(json, "as_expected",
                            json_boolean(rb_report_status(report, NULL) == RB_STATUS_CLEAN));
        json_object_set_new(json, "expect", rb_kinds_to_json(report->expected));
        json_object_set_new(json, "allow", rb_kinds_to_json(report->allowed));
    }
    set_text(json, "build_id", report->build_id);
    json_object_set(json, "settings", report->settings);
    if (report->shards > 0)
        json_object_set_new(json, "shard", rb_shard_to_json(report->shard, report->shards));
    add_totals(report, json);
    rb_notes_add_json(&report->notes, json);
    add_entries(report, mergeable, json);
    if (mergeable)
        json_object_set_new(json, "sketches",
                            json_pack("{s:o, s:o}", "orders", rb_distinct_to_json(&report->orders),
                                      "pairs", rb_distinct_to_json(&report->pairs)));
    return json;
}

static void read_entry(struct rb_reader *reader, const json_t *json, enum rb_verdict verdict,
                       struct rb_report *report) {
    struct rb_entry *entry = rb_report_add_entry(
        report, verdict, rb_read_text(reader, json, verdicts[verdict].identity));
    entry->count = rb_read_u64(reader, json, "count");
    entry->first_seed = entry->last_seed = rb_read_u64(reader, json, "first_seed");
    if (verdict == RB_REPORTED) {
        entry->finding = rb_finding_from_json(reader, json);
        entry->output = rb_read_optional_text(reader, json, "output");
        entry->trace = rb_read_optional_text(reader, json, "trace");
        entry->caveat = rb_read_optional_text(reader, json, "caveat");
    }
    const json_t *keys = rb_read_array(reader, json, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++)
        rb_report_add_key(report, entry, rb_read_hex(reader, json_array_get(keys, i), NULL));
}

static void read_entries(struct rb_reader *reader, const json_t *json, struct rb_report *report) {
    const json_t *kinds = rb_read_object(reader, json, "kinds");
    for (unsigned kind = 0; kind < RB_KIND_COUNT; kind++)
        if (rb_json_has(kinds, rb_kind_name(kind)))
            report->by_kind[kind] = rb_read_u64(reader, kinds, rb_kind_name(kind));
    for (unsigned verdict = 0; verdict < G_N_ELEMENTS(verdicts); verdict++) {
        const json_t *array = rb_read_array(reader, json, verdicts[verdict].array);
        for (size_t i = 0; i < json_array_size(array) && reader->bad_field == NULL; i++)
            read_entry(reader, json_array_get(array, i), verdict, report);
    }
}

static void read_totals(struct rb_reader *reader, const json_t *json, struct rb_report *report) {
    report->schedules = rb_read_u64(reader, json, "schedules");
    report->failing = rb_read_u64(reader, json, "failing");
    report->cut = rb_json_has(json, "cut") ? rb_read_u64(reader, json, "cut") : 0;
    report->events = rb_read_u64(reader, json, "events");
    report->seconds = json_number_value(json_object_get(json, "seconds"));
    if (rb_report_is_controlled(report))
        report->digest = rb_read_hex(reader, json, "digest");
    report->first_seed = rb_read_u64(reader, json, "first_seed");
    report->next_seed = rb_read_u64(reader, json, "next_seed");
    report->threads = rb_read_u32(reader, json, "threads");
    report->restored = rb_read_u64(reader, json, "restored");
    const char *ending = rb_read_text(reader, json, "ending");
    while (report->ending < RB_ENDING_ERROR && strcmp(ending, endings[report->ending]) != 0)
        report->ending++;
    if (report->ending == RB_ENDING_ERROR)
        report->error = g_strdup(rb_read_text(reader, json, "error"));
    if (rb_json_has(json, "complete")) {
        const json_t *bounds = rb_read_object(reader, json, "bounds");
        report->complete = rb_read_bool(reader, json, "complete");
        report->surprises = rb_read_u32(reader, bounds, "surprises");
        if (rb_json_has(bounds, "preemptions"))
            report->preemptions = rb_read_u32(reader, bounds, "preemptions");
    }
}

struct rb_report *rb_report_from_json(const json_t *json, const char *path, GError **error) {
    struct rb_reader reader = {0};
    const char *scheduler = rb_read_text(&reader, json, "scheduler");
    RB_OWNED(rb_report) report = rb_report_new(rb_program_from_json(&reader, json), scheduler);
    report->test = rb_read_optional_text(&reader, json, "name");
    report->skipped = rb_read_optional_text(&reader, json, "skipped");
    report->fails_without_interleaving =
        report->test != NULL && rb_read_bool(&reader, json, "fails_without_interleaving");
    report->judged = rb_json_has(json, "as_expected");
    report->expected = rb_read_kinds(&reader, json, "expect");
    report->allowed = rb_read_kinds(&reader, json, "allow");
    report->build_id = rb_read_optional_text(&reader, json, "build_id");
    json_object_update(report->settings, (json_t *)rb_read_object(&reader, json, "settings"));
    rb_read_shard(&reader, json, &report->shard, &report->shards);
    read_totals(&reader, json, report);
    rb_read_notes(&reader, json, &report->notes);
    read_entries(&reader, json, report);
    const json_t *counts = rb_read_object(&reader, json, "sketches");
    rb_read_distinct(&reader, counts, "orders", &report->orders);
    rb_read_distinct(&reader, counts, "pairs", &report->pairs);
    return rb_reader_check(&reader, path, "report", error) ? g_steal_pointer(&report) : NULL;
}
