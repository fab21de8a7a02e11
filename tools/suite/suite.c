#include "tools/suite/suite.h"

#include "replay/base/text.h"
#include "replay/symbols/debug_file.h"
#include "tools/explore/checkpoint.h"
#include "tools/explore/interrupt.h"
#include "tools/report/progress.h"
#include "tools/suite/budget.h"
#include "tools/suite/lanes.h"

#include <inttypes.h>

enum {
    /* Saving a large suite takes a while, and is to cost at most this part of the time. */
    CHECKPOINT_PART = 50,
    SHORTEST_CHECKPOINT_INTERVAL_US = 2 * G_USEC_PER_SEC
};

struct run {
    GPtrArray *tests;        /* of this shard */
    struct rb_search search; /* for each of them */
    struct rb_suite_report *suite;
    char *checkpoint;
    gint64 next_checkpoint_us;
    gint64 clock_us; /* when the suite's time was last brought up to date */
};

/* Shards may run in other folders, so it leaves out paths. */
static uint64_t hash_of_plan(const GPtrArray *tests, const struct rb_search *search) {
    const struct rb_test *first = tests->pdata[0];
    RB_OWNED(rb_report) model = rb_report_for_search(first->program, search);
    g_autoptr(json_t) json = json_pack("[O, o]", model->settings, rb_json_text(model->scheduler));
    for (guint i = 0; i < tests->len; i++) {
        const struct rb_test *test = tests->pdata[i];
        g_autofree char *build =
            rb_debug_file_build_id(rb_debug_file_get(test->program->argv[0], true));
        json_array_append_new(json, json_pack("[o, s]", rb_json_text(test->name), build));
    }
    return rb_json_hash(json);
}

static void deal_tests(struct run *run, struct rb_suite_plan *plan) {
    for (guint i = 0; i < plan->tests->len; i++) {
        if (run->suite->shards > 0 && i % run->suite->shards != run->suite->shard - 1)
            continue;
        g_ptr_array_add(run->tests, plan->tests->pdata[i]);
        g_ptr_array_add(run->suite->tests, rb_report_for_test(plan->tests->pdata[i], &run->search));
    }
}

static void set_report(struct run *run, guint index, struct rb_report *report) {
    rb_report_free(run->suite->tests->pdata[index]);
    run->suite->tests->pdata[index] = report;
}

static void fail_test(struct run *run, guint index, const char *cause) {
    struct rb_report *report = run->suite->tests->pdata[index];
    report->ending = RB_ENDING_ERROR;
    g_free(report->error);
    report->error = g_strdup(cause);
}

/* What had an error or was skipped is tried again. */
static bool resume(struct run *run, GError **error) {
    if (!g_file_test(run->checkpoint, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(json_t) json = rb_json_load(run->checkpoint, "report", error);
    RB_OWNED(rb_suite_report)
    saved = json != NULL ? rb_suite_from_json(json, run->checkpoint, error) : NULL;
    if (saved == NULL) {
        g_prefix_error(error, "cannot resume; delete the file to start again: ");
        return false;
    }
    run->suite->seconds += saved->seconds;
    for (guint i = 0; i < MIN(saved->tests->len, run->tests->len); i++) {
        const struct rb_report *report = saved->tests->pdata[i];
        if (report->schedules > 0 && report->ending != RB_ENDING_ERROR)
            set_report(run, i, g_steal_pointer(&saved->tests->pdata[i]));
    }
    return true;
}

static void bring_up_to_date(struct run *run) {
    gint64 now = g_get_monotonic_time();
    run->suite->seconds += (double)(now - run->clock_us) / G_USEC_PER_SEC;
    run->clock_us = now;
}

static void save_checkpoint(struct run *run) {
    bring_up_to_date(run);
    g_autoptr(json_t) json = rb_suite_to_json(run->suite, true);
    g_autoptr(GError) error = NULL;
    bool saved = rb_json_save(json, run->checkpoint, &error);
    gint64 now = g_get_monotonic_time();
    run->next_checkpoint_us =
        saved ? now + MAX(CHECKPOINT_PART * (now - run->clock_us), SHORTEST_CHECKPOINT_INTERVAL_US)
              : G_MAXINT64;
    if (!saved)
        rb_say("%s, so --resume may repeat this run", error->message);
}

static void set_up_fixtures(struct run *run, struct rb_fixtures *fixtures) {
    for (guint i = 0; i < run->tests->len && !rb_interrupted(); i++) {
        const struct rb_test *test = run->tests->pdata[i];
        g_autoptr(GError) error = NULL;
        if (test->skipped == NULL && test->error == NULL &&
            !rb_fixtures_set_up(fixtures, test->fixtures, &error))
            fail_test(run, i, error->message);
    }
}

static void warn_of_fixtures(struct run *run) {
    for (guint i = 0; i < run->tests->len; i++) {
        const struct rb_test *test = run->tests->pdata[i];
        struct rb_report *report = run->suite->tests->pdata[i];
        if (test->fixtures != NULL && report->failing > 0)
            rb_texts_insert(
                report->notes.warnings,
                "a replay does not set up the test's fixtures; 'ctest -R SETUP -FC .' does");
    }
}

static bool make_visits(struct run *run, struct rb_suite_budget *budget, GError **error) {
    RB_OWNED(rb_lanes) lanes = rb_lanes_new(run->tests, &run->search);
    const char *current = "";
    for (;;) {
        struct rb_grant grant;
        while (!rb_interrupted() && rb_budget_grant(budget, &grant)) {
            current = ((const struct rb_test *)run->tests->pdata[grant.test])->name;
            if (!rb_lanes_begin(lanes, &grant, run->suite->tests->pdata[grant.test], error))
                return false;
        }
        if (!rb_lanes_are_busy(lanes))
            return true;
        if (rb_interrupted() && !run->suite->interrupted)
            rb_lanes_interrupt(lanes);
        run->suite->interrupted = rb_interrupted();
        if (g_get_monotonic_time() >= run->next_checkpoint_us)
            save_checkpoint(run);
        rb_progress_show_suite(run->suite, current);
        struct rb_report *report = NULL;
        if (!rb_lanes_wait(lanes, &grant, &report))
            continue;
        if (report != NULL)
            set_report(run, grant.test, report);
        else
            fail_test(run, grant.test,
                      "the process that explored it was killed; add --resume to go on");
        rb_budget_settle(budget, &grant);
    }
}

struct rb_suite_report *rb_run_suite(struct rb_suite_plan *plan, const struct rb_search *search,
                                     uint64_t most_events, GError **error) {
    RB_OWNED(rb_suite_report) suite = rb_suite_report_new();
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    struct run run = {tests, *search, suite, .clock_us = g_get_monotonic_time()};
    run.next_checkpoint_us = run.clock_us + SHORTEST_CHECKPOINT_INTERVAL_US;
    run.search.shard = run.search.shards = 0;
    run.search.jobs = MIN(search->jobs, rb_most_sessions());
    suite->shard = search->shard;
    suite->shards = search->shards;
    suite->plan = hash_of_plan(plan->tests, &run.search);
    deal_tests(&run, plan);
    g_autofree char *checkpoint = run.checkpoint =
        g_strdup_printf("%s/suite-%016" PRIx64 "-%u-%u.resume", search->out, suite->plan,
                        suite->shard, suite->shards);
    if (search->resume && !resume(&run, error))
        return NULL;

    rb_watch_interrupts();
    rb_allow_overtime(search);
    set_up_fixtures(&run, plan->fixtures);
    RB_OWNED(rb_suite_budget)
    budget = rb_budget_new(
        suite->tests, &(struct rb_budget_terms){run.search.jobs, search->deadline_us, most_events});
    bool well = make_visits(&run, budget, error);
    rb_progress_clear();
    rb_fixtures_clean_up(plan->fixtures);
    warn_of_fixtures(&run);
    suite->interrupted = rb_interrupted() && !rb_budget_is_spent(budget);
    bring_up_to_date(&run);
    if (rb_budget_is_spent(budget))
        rb_checkpoint_remove(checkpoint);
    else
        save_checkpoint(&run);
    return well ? g_steal_pointer(&suite) : NULL;
}
