/* A seed that runs again, for a race to be named, must lose nothing and invent nothing. */
#include "tests/support/support.h"

TestSuite(second_run, .init = rb_test_enter, .fini = rb_test_leave);

#define TWO_RUNS BUILD("tests/scheduler/subjects/two_runs.c", "-O1")

/* A report on the first seed alone. */
#define ONE_SEED(status, fault) REPORT(status, "run", "--seeds", "1", TWO_RUNS, fault)

Test(second_run, a_race_that_does_not_come_again_is_a_finding_though_another_does) {
    const json_t *report = ONE_SEED(1, "race_in_first_run");
    cr_assert_eq(rb_test_length(report, "findings"), 1);
    rb_test_contains(rb_test_text(report, "findings.0.message"), "not when its seed ran again");
    cr_assert_str_eq(rb_test_text(report, "findings.0.parties.0.stack.0.function"), "add_to_total");
    cr_assert_str_eq(rb_test_text(report, "findings.0.variable"), "total");
}

Test(second_run, a_race_that_does_not_come_again_is_a_finding_though_the_events_do) {
    cr_assert_not_null(rb_test_finding(ONE_SEED(1, "race_on_first_runs_slot"), "data-race"));
}

Test(second_run, a_racing_access_that_it_skips_as_a_repeat_is_no_second_finding) {
    const json_t *report = REPORT(1, "run", "--seeds", "1",
                                  BUILD("tests/scheduler/subjects/read_around_work.c", "-O1"));
    cr_assert_eq(rb_test_length(report, "findings"), 1);
    cr_assert(rb_test_flag(report, "findings.0.replayable"));
}

Test(second_run, a_failure_that_does_not_come_again_is_a_finding) {
    const json_t *report = ONE_SEED(1, "failure_in_first_run");
    cr_assert_eq(rb_test_length(report, "findings"), 1);
    rb_test_contains(rb_test_text(report, "findings.0.message"), "!is_first_run()");
    cr_assert_not(rb_test_flag(report, "findings.0.replayable"));
}

Test(second_run, a_failure_of_its_own_is_no_finding) {
    ONE_SEED(0, "failure_in_second_run");
}

Test(second_run, the_failures_of_a_child_and_its_parent_are_both_kept) {
    cr_assert_eq(rb_test_length(ONE_SEED(1, "two_failures_in_first_run"), "findings"), 2);
}

Test(second_run, failures_that_it_has_dropped_count_and_replay_from_the_next_seed_on) {
    const json_t *report = REPORT(1, "run", "--seeds", "3", TWO_RUNS, "two_failures_in_later_runs");
    cr_assert_eq(rb_test_length(report, "findings"), 2);
    for (size_t i = 0; i < 2; i++) {
        const json_t *failure = rb_test_at(report, rb_test_format("findings.%zu", i));
        cr_assert_eq(rb_test_number(failure, "count"), 2);
        cr_assert(rb_test_flag(failure, "replayable"));
    }
}

/* The report on one schedule that races, and reaches its bound when it runs again. */
static const json_t *too_slow(int status, const char *suppressions) {
    return REPORT(status, "run", "--seeds", "1", "--max-events", "500000", "--suppressions",
                  rb_test_write("rules", suppressions), TWO_RUNS, "race_or_work_on");
}

Test(second_run, one_that_is_too_slow_is_no_timeout_and_keeps_the_race) {
    const json_t *report = too_slow(1, "");
    cr_assert_eq(rb_test_length(report, "findings"), 1);
    cr_assert_eq(rb_test_number(report, "cut"), 1);
    rb_test_contains(rb_test_text(report, "findings.0.message"), "was cut short");
}

Test(second_run, one_that_is_too_slow_is_no_pass_even_if_the_race_may_be_suppressed) {
    const json_t *report = too_slow(3, "race:add_to_total");
    cr_assert_eq(rb_test_length(report, "findings"), 0);
    rb_test_contains(rb_test_warnings(report), "whether the suppressions cover that race");
}

/* Each of the twenty blocks has a second run, after a child that has learned. */
Test(second_run, a_child_takes_the_same_turns_again) {
    const json_t *report =
        REPORT(1, "run", "--seeds", "400", "--block", "20", TWO_RUNS, "race_after_child");
    cr_assert_eq(rb_test_length(report, "findings"), 1);
    cr_assert(rb_test_flag(report, "findings.0.replayable"));
}
