#include "tools/suite/visit.h"

#include "replay/base/text.h"
#include "replay/trace/trace.h"

/* A schedule that is cut needs a moment to report, and a program may need one to start. */
enum { GRACE_US = 2 * G_USEC_PER_SEC };

bool rb_was_cut_for_time(const struct rb_report *report) {
    return report->ending == RB_ENDING_TIME && report->schedules == 1 && report->cut == 1;
}

static void describe(struct rb_report *report, const struct rb_test *test) {
    g_free(report->test);
    report->test = g_strdup(test->name);
    if (test->caveat != NULL && test->skipped == NULL) {
        rb_texts_insert(report->notes.warnings, test->caveat);
        rb_notes_assume(&report->notes, "verdict", test->caveat);
    }
}

struct rb_report *rb_report_for_test(const struct rb_test *test, const struct rb_search *search) {
    struct rb_report *report = rb_report_for_search(test->program, search);
    describe(report, test);
    report->skipped = g_strdup(test->skipped);
    report->error = g_strdup(test->error);
    report->ending = test->error != NULL     ? RB_ENDING_ERROR
                     : test->skipped != NULL ? RB_ENDING_FINISHED
                                             : RB_ENDING_TIME;
    return report;
}

/* A race needs two threads at once, whatever the schedule in which it is seen. */
static uint64_t count_failures(const struct rb_report *report) {
    uint64_t count = 0;
    for (unsigned kind = 0; kind < RB_KIND_COUNT; kind++)
        count += kind != RB_DATA_RACE && kind != RB_TIMEOUT ? report->by_kind[kind] : 0;
    return count;
}

/* Whether it fails when each thread runs until it blocks, and nothing unusual happens. */
static bool fails_without_interleaving(const struct rb_report *report,
                                       const struct rb_search *search) {
    if (report->threads < 2 || !rb_report_is_controlled(report))
        return report->threads < 2;
    struct rb_config config = search->config;
    config.max_events =
        (uint32_t)MIN(config.max_events, 4 * report->events / report->schedules + 1000000);
    config.bounds |= RB_BOUNDS_CUT_ALL;
    g_strlcpy(config.strategy, rb_default_config().strategy, sizeof config.strategy);
    RB_OWNED(rb_session) session = rb_session_open(report->program, &config, NULL);
    RB_OWNED(rb_full_plan) no_decisions = rb_plan_new();
    RB_OWNED(rb_execution)
    calm = session != NULL ? rb_execute(session, no_decisions, 0, NULL, NULL) : NULL;
    for (guint i = 0; calm != NULL && i < calm->findings->len; i++) {
        enum rb_kind kind = ((const struct rb_finding *)calm->findings->pdata[i])->kind;
        if (kind != RB_DATA_RACE && report->by_kind[kind] > 0)
            return true;
    }
    return false;
}

/* The part of the grant that one schedule may take, or 0 if the bounds come first. */
static uint64_t time_to_cut(const struct rb_search *search, const struct rb_grant *grant) {
    if (!grant->is_first_look || grant->deadline_us == 0)
        return 0;
    uint64_t left_ns = (uint64_t)MAX(grant->deadline_us - g_get_monotonic_time(), 1) * 1000;
    return search->config.timeout_ns == 0 || left_ns < search->config.timeout_ns ? left_ns : 0;
}

struct rb_report *rb_visit_test(const struct rb_test *test, const struct rb_search *search,
                                const struct rb_grant *grant, struct rb_report *earlier) {
    struct rb_visit visit = {.most_schedules = grant->is_first_look ? 1 : UINT64_MAX,
                             .most_events = grant->most_events,
                             .cut_after_ns = time_to_cut(search, grant),
                             .skip_status = test->skip_status,
                             .skip_output = test->skip_output};
    struct rb_search own = *search;
    own.visit = &visit;
    own.jobs = grant->jobs;
    own.deadline_us = grant->deadline_us;
    if (grant->is_first_look && own.deadline_us != 0)
        own.deadline_us = MIN(own.deadline_us + GRACE_US, search->deadline_us);
    if (grant->is_first_look)
        own.config.output = RB_OUTPUT_CAPTURE;
    if (grant->is_first_look && own.config.isolation == RB_ISOLATION_AUTO)
        own.config.isolation = RB_ISOLATION_FORK; /* restoring pays only after some schedules */
    own.ignored |= test->ignored;

    uint64_t failures_before = count_failures(earlier);
    /* A schedule that was cut only for want of time runs again, for longer. */
    RB_OWNED(rb_report)
    unfinished = rb_was_cut_for_time(earlier) ? g_steal_pointer(&earlier) : NULL;
    struct rb_report *report = rb_run_visit(test->program, &own, earlier);
    if (unfinished != NULL && report->schedules == 0 && report->ending != RB_ENDING_ERROR &&
        report->skipped == NULL) {
        rb_report_free(report);
        return g_steal_pointer(&unfinished);
    }
    describe(report, test);
    if (visit.cut_after_ns != 0 && report->cut > 0 && report->schedules == 1)
        report->ending = RB_ENDING_TIME;
    if (count_failures(report) > 0 && (failures_before == 0 || unfinished != NULL))
        report->fails_without_interleaving = fails_without_interleaving(report, &own);
    return report;
}
