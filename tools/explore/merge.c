#include "tools/explore/merge.h"

#include "replay/base/text.h"
#include "tools/explore/relate.h"
#include "tools/report/json.h"

#include <string.h>

struct shard {
    const char *path;
    uint32_t number;
    uint32_t total;
    GPtrArray *reports; /* at least one, unless it is a suite's */
    struct rb_suite_report *suite;
};

static void clear_shard(void *data) {
    struct shard *shard = data;
    g_clear_pointer(&shard->reports, g_ptr_array_unref);
    rb_suite_report_free(shard->suite);
}

static bool check_is_shard(const json_t *json, const char *path, GError **error) {
    return rb_json_has(json, "shard") ||
           !(rb_json_has(json, "findings") || rb_json_has(json, "tests")) ||
           rb_fail(error, RB_STATUS_BAD_INPUT,
                   "%s is the report of a whole run; merge takes those made with --shard", path);
}

static bool fail_unfinished(const char *path, uint32_t number, uint32_t total, const char *cause,
                            GError **error) {
    return rb_fail(error, RB_STATUS_BAD_INPUT,
                   "shard %u/%u (%s) did not finish: %s; run it again with --resume", number, total,
                   path, cause != NULL ? cause : "it was interrupted");
}

static bool add_report(const json_t *json, const char *path, GPtrArray *reports, GError **error) {
    struct rb_report *report =
        check_is_shard(json, path, error) ? rb_report_from_json(json, path, error) : NULL;
    if (report == NULL)
        return false;
    g_ptr_array_add(reports, report);
    if (report->ending == RB_ENDING_INTERRUPTED || report->ending == RB_ENDING_ERROR)
        return fail_unfinished(path, report->shard, report->shards, report->error, error);
    return true;
}

static bool load_suite(const json_t *json, struct shard *shard, GError **error) {
    if (check_is_shard(json, shard->path, error))
        shard->suite = rb_suite_from_json(json, shard->path, error);
    if (shard->suite == NULL)
        return false;
    shard->number = shard->suite->shard;
    shard->total = shard->suite->shards;
    return !shard->suite->interrupted ||
           fail_unfinished(shard->path, shard->number, shard->total, NULL, error);
}

static bool load_shard(struct shard *shard, GError **error) {
    g_autoptr(json_t) json = rb_json_load(shard->path, "report", error);
    if (json == NULL)
        return false;
    if (rb_json_has(json, "tests"))
        return load_suite(json, shard, error);
    const json_t *variants = json_object_get(json, "variants");
    for (size_t i = 0; i < MAX(json_array_size(variants), 1); i++)
        if (!add_report(json_array_size(variants) > 0 ? json_array_get(variants, i) : json,
                        shard->path, shard->reports, error))
            return false;
    const struct rb_report *first = shard->reports->pdata[0];
    shard->number = first->shard;
    shard->total = first->shards;
    return true;
}

static const char *differing_setting(json_t *settings, const json_t *others) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, name, value) {
        if (!json_equal(value, json_object_get(others, name)))
            return name;
    }
    return NULL;
}

static const char *difference(const struct rb_report *a, const struct rb_report *b) {
    if (g_strcmp0(a->program->scenario, b->program->scenario) != 0 ||
        g_strcmp0(a->program->variant, b->program->variant) != 0 || a->judged != b->judged)
        return "variants";
    if (!g_strv_equal((const char *const *)a->program->argv + 1,
                      (const char *const *)b->program->argv + 1))
        return "arguments";
    if (strcmp(a->scheduler, b->scheduler) != 0)
        return "scheduler";
    /* A setting that is not in use is left out, so either may have one that the other lacks. */
    const char *setting = differing_setting(a->settings, b->settings);
    return setting != NULL ? setting : differing_setting(b->settings, a->settings);
}

/* What sets the two apart, before their reports are compared one by one; or NULL. */
static const char *difference_in_shape(const struct shard *a, const struct shard *b) {
    if ((a->suite == NULL) != (b->suite == NULL))
        return "command";
    if (a->suite != NULL && a->suite->plan != b->suite->plan)
        return "tests, build or options";
    if (a->reports->len != b->reports->len)
        return "variants";
    return a->total != b->total ? "number of shards" : NULL;
}

static bool check_same_run(const struct shard *model, const struct shard *shard, GError **error) {
    const char *what = difference_in_shape(model, shard);
    for (guint i = 0; i < shard->reports->len && what == NULL; i++) {
        const struct rb_report *a = model->reports->pdata[i];
        const struct rb_report *b = shard->reports->pdata[i];
        what = difference(a, b);
        if (what == NULL && g_strcmp0(a->build_id, b->build_id) != 0)
            return rb_fail(error, RB_STATUS_BAD_INPUT,
                           "shard %u/%u (%s) is from another build than %s; run every shard on "
                           "one build",
                           shard->number, shard->total, shard->path, model->path);
    }
    return what == NULL ||
           rb_fail(error, RB_STATUS_BAD_INPUT,
                   "shard %u/%u (%s) is from another run than %s: they differ in %s", shard->number,
                   shard->total, shard->path, model->path, what);
}

static int compare_shards(const void *left, const void *right) {
    return (int)((const struct shard *)left)->number - (int)((const struct shard *)right)->number;
}

/* `shards` is sorted. */
static bool check_each_once(const GArray *shards, GError **error) {
    const struct shard *all = &g_array_index(shards, struct shard, 0);
    uint32_t total = all->total;
    g_autoptr(GPtrArray) faults = rb_texts_new();
    uint32_t last = 0;
    for (guint i = 0; i <= shards->len; i++) {
        uint32_t number = i < shards->len ? all[i].number : total + 1;
        if (number == last)
            g_ptr_array_add(faults, g_strdup_printf("shard %u/%u is doubled, in %s and %s", number,
                                                    total, all[i - 1].path, all[i].path));
        else if (number == last + 2)
            g_ptr_array_add(faults, g_strdup_printf("shard %u/%u is missing", last + 1, total));
        else if (number > last + 2)
            g_ptr_array_add(faults, g_strdup_printf("shards %u/%u to %u/%u are missing", last + 1,
                                                    total, number - 1, total));
        last = number;
    }
    g_autofree char *text = rb_texts_join(faults, "; ");
    return faults->len == 0 ||
           rb_fail(error, RB_STATUS_BAD_INPUT, "%s; give one report of each shard", text);
}

static void absorb_entry(struct rb_report *whole, struct rb_entry *entry) {
    /* A key stays where its first seed filed it, even if a later one reached it by other calls. */
    struct rb_entry *target = rb_report_entry(whole, entry->identity);
    if (target == NULL && entry->keys->len == 1)
        target = rb_report_entry_of_key(whole, g_array_index(entry->keys, uint64_t, 0));
    if (target == NULL || target->verdict != entry->verdict) {
        target = rb_report_add_entry(whole, entry->verdict, entry->identity);
        target->first_seed = entry->first_seed;
        target->finding = g_steal_pointer(&entry->finding);
        target->output = g_steal_pointer(&entry->output);
        target->trace = g_steal_pointer(&entry->trace);
        target->caveat = g_steal_pointer(&entry->caveat);
    } else if (entry->finding != NULL) {
        rb_needs_intersect(target->finding->needs, entry->finding->needs);
    }
    target->count += entry->count;
    for (guint i = 0; i < entry->keys->len; i++)
        rb_report_add_key(whole, target, g_array_index(entry->keys, uint64_t, i));
}

static void absorb(struct rb_report *whole, struct rb_report *next) {
    whole->seconds += next->seconds;
    /* One run would have stopped there, and never reached this shard's seeds. */
    if (whole->ending == RB_ENDING_FAIL_FAST || whole->ending == RB_ENDING_TIMEOUTS)
        return;
    if (next->ending != RB_ENDING_FINISHED)
        whole->ending = next->ending;
    whole->next_seed = next->next_seed;
    whole->schedules += next->schedules;
    whole->failing += next->failing;
    whole->events += next->events;
    whole->cut += next->cut;
    whole->restored += next->restored;
    whole->digest += next->digest;
    whole->threads = MAX(whole->threads, next->threads);
    for (unsigned kind = 0; kind < RB_KIND_COUNT; kind++)
        whole->by_kind[kind] += next->by_kind[kind];
    for (guint i = 0; i < next->entries->len; i++)
        absorb_entry(whole, next->entries->pdata[i]);
    rb_notes_merge(&whole->notes, &next->notes);
    rb_report_drop_outdone_warnings(whole);
    rb_distinct_merge(&whole->orders, &next->orders);
    rb_distinct_merge(&whole->pairs, &next->pairs);
}

static GPtrArray *join_reports(const struct shard *shards, guint count) {
    GPtrArray *reports = g_ptr_array_ref(shards[0].reports);
    for (guint i = 0; i < reports->len; i++) {
        struct rb_report *whole = reports->pdata[i];
        whole->shard = whole->shards = 0;
        for (guint j = 1; j < count; j++)
            absorb(whole, shards[j].reports->pdata[i]);
        rb_drop_needless_cause(whole);
    }
    return reports;
}

/* The tests were dealt out like cards. */
static struct rb_suite_report *join_suites(const struct shard *shards, guint count) {
    struct rb_suite_report *whole = rb_suite_report_new();
    guint rounds = 0;
    for (guint i = 0; i < count; i++) {
        rounds = MAX(rounds, shards[i].suite->tests->len);
        whole->seconds += shards[i].suite->seconds;
    }
    for (guint round = 0; round < rounds; round++)
        for (guint i = 0; i < count; i++)
            if (round < shards[i].suite->tests->len)
                g_ptr_array_add(whole->tests,
                                g_steal_pointer(&shards[i].suite->tests->pdata[round]));
    return whole;
}

bool rb_merge(char *const *paths, size_t count, struct rb_merged *merged, GError **error) {
    g_autoptr(GArray) array = g_array_sized_new(FALSE, TRUE, sizeof(struct shard), (guint)count);
    g_array_set_clear_func(array, clear_shard);
    struct shard *shards = (void *)g_array_set_size(array, (guint)count)->data;
    for (size_t i = 0; i < count; i++) {
        shards[i] = (struct shard){.path = paths[i], .reports = rb_reports_new()};
        if (!load_shard(&shards[i], error) || !check_same_run(&shards[0], &shards[i], error))
            return false;
    }
    g_array_sort(array, compare_shards);
    if (!check_each_once(array, error))
        return false;
    *merged = shards[0].suite != NULL
                  ? (struct rb_merged){.suite = join_suites(shards, array->len)}
                  : (struct rb_merged){.reports = join_reports(shards, array->len)};
    return true;
}
