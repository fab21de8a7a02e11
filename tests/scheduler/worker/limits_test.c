/* Large programs explore and replay, and those past a limit are told so. */
#include "tests/support/support.h"

TestSuite(limits, .init = rb_test_enter, .fini = rb_test_leave);

#define LARGE "tests/scheduler/subjects/large.c"

static void explores_and_replays(const char *way, const char *amount, long long least_events) {
    const json_t *report = REPORT(1, "run", "--fail-fast", "--jobs", "1", "--timeout", "60s", "--",
                                  BUILD(LARGE, "-O1"), way, amount);
    const json_t *replay = REPORT(1, "replay", rb_test_text(report, "findings.0.trace"));
    cr_assert_str_eq(rb_test_text(replay, "findings.0.kind"), "assertion");
    cr_assert_geq(rb_test_number(replay, "events"), least_events);
}

Test(limits, a_thousand_threads_explore_and_replay) {
    explores_and_replays("threads", "1000", 8000);
}

Test(limits, ten_million_events_explore_and_replay) {
    explores_and_replays("events", "10000000", 10000000);
}

Test(limits, a_heap_of_one_gibibyte_explores_and_replays) {
    const char *program = BUILD(LARGE, "-O1");
    REPORT(0, "run", "--seed", "1", "--save", "heap.json", "--timeout", "60s", "--", program,
           "heap", "1073741824", "fixed");
    cr_assert_geq(rb_test_number(REPORT(0, "replay", "heap.json"), "events"), 32768);
}

/* An entry for each of its 85 threads, in each atomic's clock, would take 2 GB. */
Test(limits, a_million_atomics_take_no_memory_for_threads_that_have_ended) {
    const char *program = BUILD("tests/scheduler/subjects/million_atomics.c", "-O1");
    cr_assert_lt(RACEBENCH(0, "run", "--seeds", "1", "--timeout", "0", program)->peak_kib,
                 600 * 1024);
}

/* A record of each thread for each word would take 60 MB. The 8th schedule is also replayed. */
Test(limits, the_words_of_an_array_that_many_threads_read_share_their_records) {
    cr_assert_lt(RACEBENCH(0, "run", "--seeds", "8", "--timeout", "0", BUILD(LARGE, "-O1"),
                           "readers", "16000000", "fixed")
                     ->peak_kib,
                 30 * 1024);
}

/* If its accesses stayed points, as a spin's do, their records would take 200 MB. */
Test(limits, a_computation_that_reads_some_words_again_and_again_is_taken_for_no_spin) {
    cr_assert_lt(RACEBENCH(0, "run", "--seeds", "2", "--timeout", "0", BUILD(LARGE, "-O1"),
                           "rereads", "6000000", "fixed")
                     ->peak_kib,
                 30 * 1024);
}

Test(limits, the_output_of_a_hang_is_dropped_as_it_comes_but_for_its_end) {
    const char *program = BUILD("tests/scheduler/subjects/endless_output.c", "-O1");
    const json_t *report = REPORT(1, "run", "--seeds", "1", "--timeout", "300ms", program);
    const char *output = rb_test_text(rb_test_finding(report, "timeout"), "output");
    rb_test_contains(output, "waiting for the server");
    cr_assert_gt(strlen(output), 60 * 1024, "a part that is kept was dropped too");
    /* This one looks at the file that holds its output, and ends when that has shrunk. */
    REPORT(0, "run", "--seeds", "1", "--scheduler", "threads", "--timeout", "60s", program,
           "until-trimmed");
}

Test(limits, too_many_threads_are_refused_by_the_limit) {
    rb_test_contains(RACEBENCH(3, "run", "--jobs", "1", "--timeout", "60s", "--", BUILD(LARGE),
                               "threads", "9000")
                         ->err,
                     "limit of 8192 threads");
}

Test(limits, too_many_events_are_a_timeout_that_names_the_option) {
    const json_t *report = REPORT(1, "run", "--seeds", "2", "--max-events", "1000", "--",
                                  BUILD(LARGE, "-O1"), "events", "100000");
    rb_test_contains(rb_test_text(rb_test_finding(report, "timeout"), "message"), "--max-events");
}

Test(limits, a_stack_overflow_is_a_crash_that_says_so) {
    const json_t *report =
        REPORT(1, "run", "--seeds", "2", "--", BUILD(LARGE, "-O1"), "stack", "100000000");
    rb_test_contains(rb_test_text(rb_test_finding(report, "crash"), "message"), "stack overflow");
}
