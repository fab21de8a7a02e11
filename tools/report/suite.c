#include "tools/report/suite.h"

#include "replay/base/text.h"
#include "tools/report/json.h"

enum rb_test_status rb_test_status(const struct rb_report *report) {
    if (report->failing > 0)
        return RB_TEST_FAILED;
    if (report->skipped != NULL)
        return RB_TEST_SKIPPED;
    if (report->ending == RB_ENDING_ERROR || report->cut == report->schedules)
        return RB_TEST_ERROR;
    return report->threads < 2 ? RB_TEST_SINGLE_THREADED : RB_TEST_PASSED;
}

const char *rb_test_status_name(enum rb_test_status status) {
    static const char *const names[RB_TEST_STATUS_COUNT] = {
        [RB_TEST_PASSED] = "passed",
        [RB_TEST_FAILED] = "failed",
        [RB_TEST_SINGLE_THREADED] = "single-threaded",
        [RB_TEST_SKIPPED] = "skipped",
        [RB_TEST_ERROR] = "error",
    };
    return names[status];
}

char *rb_test_trouble(const struct rb_report *report) {
    if (rb_test_status(report) != RB_TEST_ERROR)
        return NULL;
    if (report->ending == RB_ENDING_ERROR)
        return g_strdup(report->error);
    if (report->ending == RB_ENDING_INTERRUPTED)
        return g_strdup("interrupted before a schedule ended; add --resume to go on");
    if (report->schedules == 0)
        return g_strdup("not reached within --time; raise it, or add --resume to go on");
    return g_strdup_printf("still at work when each schedule was cut; raise %s",
                           report->ending == RB_ENDING_TIME ? "--time"
                                                            : "--timeout or --max-events");
}

struct rb_suite_report *rb_suite_report_new(void) {
    struct rb_suite_report *suite = g_new0(struct rb_suite_report, 1);
    suite->tests = rb_reports_new();
    return suite;
}

void rb_suite_report_free(struct rb_suite_report *suite) {
    if (suite == NULL)
        return;
    g_ptr_array_unref(suite->tests);
    g_free(suite);
}

struct rb_suite_totals rb_suite_totals(const struct rb_suite_report *suite) {
    struct rb_suite_totals totals = {0};
    for (guint i = 0; i < suite->tests->len; i++) {
        const struct rb_report *report = suite->tests->pdata[i];
        totals.tests[rb_test_status(report)]++;
        totals.schedules += report->schedules;
    }
    return totals;
}

enum rb_status rb_suite_status(const struct rb_suite_report *suite, GError **error) {
    struct rb_suite_totals totals = rb_suite_totals(suite);
    unsigned errors = totals.tests[RB_TEST_ERROR];
    if (totals.tests[RB_TEST_FAILED] > 0)
        return RB_STATUS_FOUND;
    if (suite->interrupted)
        rb_fail(error, RB_STATUS_UNABLE, "interrupted; add --resume to go on");
    else if (errors > 0)
        rb_fail(error, RB_STATUS_UNABLE, "%u test%s could not be explored", errors,
                rb_plural(errors));
    else if (totals.tests[RB_TEST_PASSED] == 0 &&
             suite->shards < 2) /* another shard may have one */
        rb_fail(error, RB_STATUS_UNABLE, "no test started a second thread, so no order was tested");
    else
        return RB_STATUS_CLEAN;
    return RB_STATUS_UNABLE;
}

json_t *rb_suite_to_json(const struct rb_suite_report *suite, bool mergeable) {
    json_t *json = json_pack("{s:i, s:f, s:b}", "format", RB_FORMAT, "seconds", suite->seconds,
                             "interrupted", suite->interrupted);
    if (suite->shards > 0)
        json_object_set_new(json, "shard", rb_shard_to_json(suite->shard, suite->shards));
    if (mergeable)
        json_object_set_new(json, "plan", rb_json_hex(suite->plan));
    json_t *tests = json_array();
    for (guint i = 0; i < suite->tests->len; i++)
        json_array_append_new(tests, rb_report_to_json(suite->tests->pdata[i], mergeable));
    json_object_set_new(json, "tests", tests);
    return json;
}

struct rb_suite_report *rb_suite_from_json(const json_t *json, const char *path, GError **error) {
    struct rb_reader reader = {0};
    RB_OWNED(rb_suite_report) suite = rb_suite_report_new();
    suite->seconds = json_number_value(json_object_get(json, "seconds"));
    suite->interrupted = rb_read_bool(&reader, json, "interrupted");
    suite->plan = rb_read_hex(&reader, json, "plan");
    rb_read_shard(&reader, json, &suite->shard, &suite->shards);
    const json_t *tests = rb_read_array(&reader, json, "tests");
    for (size_t i = 0; i < json_array_size(tests) && reader.bad_field == NULL; i++) {
        rb_read_text(&reader, json_array_get(tests, i), "name");
        struct rb_report *report = rb_report_from_json(json_array_get(tests, i), path, error);
        if (report == NULL)
            return NULL;
        g_ptr_array_add(suite->tests, report);
    }
    return rb_reader_check(&reader, path, "report", error) ? g_steal_pointer(&suite) : NULL;
}
