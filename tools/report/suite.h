/* What 'racebench test' has seen: a report for each test. */
#ifndef RB_REPORT_SUITE_H
#define RB_REPORT_SUITE_H

#include "tools/report/page.h"
#include "tools/report/report.h"

enum rb_test_status {
    RB_TEST_PASSED,
    RB_TEST_FAILED,
    RB_TEST_SINGLE_THREADED,
    RB_TEST_SKIPPED,
    RB_TEST_ERROR,
    RB_TEST_STATUS_COUNT
};

enum rb_test_status rb_test_status(const struct rb_report *report);
const char *rb_test_status_name(enum rb_test_status status);

/* Why its status is an error, or NULL if it is not. The caller frees it. */
char *rb_test_trouble(const struct rb_report *report);

struct rb_suite_report {
    GPtrArray *tests; /* struct rb_report, in the order of the plan */
    uint64_t plan;    /* a hash of the whole suite's names, which its shards share */
    uint32_t shard;   /* from 1; with `shards`, 0 unless --shard was given */
    uint32_t shards;
    double seconds;
    bool interrupted;
};

struct rb_suite_report *rb_suite_report_new(void);
void rb_suite_report_free(struct rb_suite_report *suite);
RB_DEFINE_OWNED(rb_suite_report, rb_suite_report_free)

struct rb_suite_totals {
    unsigned tests[RB_TEST_STATUS_COUNT];
    uint64_t schedules;
};
struct rb_suite_totals rb_suite_totals(const struct rb_suite_report *suite);

/* The exit status that it earns. With RB_STATUS_UNABLE, *error says why. */
enum rb_status rb_suite_status(const struct rb_suite_report *suite, GError **error);

/* As for a report: only one that is mergeable can be read. */
json_t *rb_suite_to_json(const struct rb_suite_report *suite, bool mergeable);
struct rb_suite_report *rb_suite_from_json(const json_t *json, const char *path, GError **error);

/* suite_text.c: a line for each test that needs attention, and counts for the rest. */
void rb_write_suite(struct rb_page *page, const struct rb_suite_report *suite);

#endif
