/* Children that run another program than their parent does. tests/programs/children has the rest.
 */
#include "tests/support/support.h"

#define LAUNCHER() BUILD("tests/scheduler/subjects/launcher.c")

TestSuite(children, .init = rb_test_enter, .fini = rb_test_leave);

Test(children, another_executable_is_explored_and_named_by_its_own_symbols) {
    const char *racy = BUILD("tests/programs/pthread/unlocked_counter.c", "-O1");
    const json_t *report = REPORT(1, "run", "--seeds", "5", LAUNCHER(), racy);
    const json_t *race = rb_test_finding(report, "data-race");
    cr_assert_not_null(race);
    rb_test_contains(rb_test_text(race, "locations.0"), "unlocked_counter.c:");
    cr_assert_str_eq(rb_test_text(race, "variable"), "hits");
    cr_assert_not_null(
        rb_test_finding(REPORT(1, "replay", rb_test_text(race, "trace")), "data-race"));
}

Test(children, an_exhaustive_search_goes_through_a_childs_schedules) {
    const char *source = "tests/scheduler/strategy/programs/lost_increment.c";
    const char *launcher = LAUNCHER();
    const json_t *report =
        REPORT(1, "run", "--scheduler", "exhaustive", launcher, BUILD(source, "-O1"));
    rb_test_contains(rb_test_text(rb_test_finding(report, "assertion"), "message"),
                     "in a child process");
    report =
        REPORT(0, "run", "--scheduler", "exhaustive", launcher, BUILD(source, "-O1", "-DFIXED"));
    cr_assert(rb_test_flag(report, "complete"));
    cr_assert_not_null(rb_test_assumption(report, "child"));
}

Test(children, a_run_whose_threads_all_ran_uncontrolled_does_not_pass) {
    const char *source = rb_test_source("tests/programs/pthread/unlocked_counter.c");
    rb_test_expect(0, rb_test_start(WORDS("cc", "-pthread", "-DFIXED", source, "-o", "plain")));
    const json_t *report = REPORT(3, "run", "--seeds", "2", LAUNCHER(), "./plain");
    rb_test_contains(rb_test_assumption(report, "child"), "executes plain");
}

Test(children, one_that_outlives_the_program_is_stopped_with_a_warning) {
    rb_test_contains(rb_test_warnings(REPORT(3, "run", "--seeds", "2", LAUNCHER())), "outlives");
}

Test(children, one_that_never_ends_is_a_timeout_in_its_own_code) {
    const char *endless =
        BUILD(rb_test_write("endless.c", "volatile long count;\n"
                                         "int main(void) { for (;;) count++; }\n"));
    const json_t *report =
        REPORT(1, "run", "--seeds", "1", "--max-events", "100000", LAUNCHER(), endless);
    rb_test_contains(rb_test_text(rb_test_finding(report, "timeout"), "locations.0"),
                     "endless.c:2");
}

Test(children, a_port_that_becomes_real_is_free_for_each_schedule_and_each_job) {
    REPORT(0, "run", "--jobs", "2", "--seeds", "40", "--block", "20",
           BUILD("tests/scheduler/subjects/forking_server.c"));
}
