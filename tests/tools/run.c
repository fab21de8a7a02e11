#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(run, .init = rb_test_enter, .fini = rb_test_leave);

static const char *first_trace(const json_t *report) {
    return rb_test_text(report, "findings.0.trace");
}

Test(run, a_clean_run_gives_its_coverage_and_leaves_no_file) {
    const json_t *report = REPORT(0, "run", "--seeds", "300", SUBJECT, "clean");
    cr_assert_eq(rb_test_number(report, "schedules"), 300);
    cr_assert_eq(rb_test_number(report, "failing"), 0);
    cr_assert_eq(strlen(rb_test_text(report, "digest")), 16);
    cr_assert_gt(rb_test_number(report, "coverage.orders"), 10);
    cr_assert_gt(rb_test_number(report, "coverage.pairs"), 0);
    g_autofree char *folder = g_get_current_dir();
    cr_assert_eq(rmdir(folder), 0, "the run left something in its folder");
}

Test(run, coverage_says_whether_new_orders_still_appeared) {
    /* Two threads of five steps have 252 orders; two of two steps have 6. */
    cr_assert(
        rb_test_flag(REPORT(0, "run", "--seeds", "100", "--scheduler", "random", SUBJECT, "clean"),
                     "coverage.growing"));
    cr_assert_not(rb_test_flag(REPORT(1, "run", SUBJECT, "lost"), "coverage.growing"));
}

Test(run, a_race_shows_both_accesses_their_stacks_and_how_to_replay_it) {
    const char *text = RACEBENCH(1, "run", "--seeds", "20", SUBJECT, "races")->out;
    rb_test_contains(text, "data-race: ");
    rb_test_contains(text, "Memory: apples, a global of 4 bytes\n");
    rb_test_contains(text, "    #0 bump programs/subject.c:");
    rb_test_contains(text, "    #1 count_apples programs/subject.c:");
    rb_test_contains(text, "Seen in 20 of 20 schedules, first at seed 1.");
    rb_test_contains(text, "Replay: racebench replay racebench-out/subject-data-race-");
    cr_assert_null(strchr(text, '\033'));
}

Test(run, only_a_failing_schedules_output_is_shown) {
    const char *text = RACEBENCH(1, "run", "--seeds", "200", SUBJECT, "lost")->out;
    rb_test_contains(text, "| balance 5\n");
    cr_assert_null(strstr(text, "balance 10"));
}

Test(run, hundreds_of_races_are_all_listed_and_fifty_get_traces) {
    g_autoptr(GString) source = g_string_new("#include <pthread.h>\nvolatile int cells[200];\n"
                                             "static void *work(void *unused) {\n");
    for (int i = 0; i < 200; i++)
        g_string_append_printf(source, "cells[%d] = 1;\n", i);
    g_string_append(source,
                    "return unused; }\nint main(void) { pthread_t other;\n"
                    "pthread_create(&other, 0, work, 0); work(0); pthread_join(other, 0); }\n");
    const json_t *report =
        REPORT(1, "run", "--seeds", "5", BUILD(rb_test_write("many.c", source->str)));
    cr_assert_eq(rb_test_length(report, "findings"), 200);
    cr_assert(rb_test_flag(report, "findings.49.replayable"));
    cr_assert(json_is_null(rb_test_at(report, "findings.50.trace")));
    rb_test_contains(rb_test_text(report, "findings.50.caveat"), "--save");
}

Test(run, a_trace_replays_from_another_folder_and_says_first_what_it_runs) {
    const char *trace = first_trace(REPORT(1, "run", "--seeds", "100", SUBJECT, "lost"));
    cr_assert(mkdir("elsewhere", 0777) == 0 && chdir("elsewhere") == 0);
    struct rb_test_process *replay =
        RACEBENCH(1, "replay", "--json", rb_test_format("../%s", trace));
    rb_test_contains(replay->err, "subject lost in /");
    const json_t *report = rb_test_parse(replay->out);
    cr_assert_eq(rb_test_number(report, "schedules"), 1);
    cr_assert_str_eq(rb_test_text(report, "findings.0.output"), "balance 5\n");
}

Test(run, a_replay_that_diverges_is_not_a_pass) {
    const char *trace = first_trace(REPORT(1, "run", "--seeds", "100", SUBJECT, "file"));
    rb_test_write("switch", "");
    rb_test_contains(RACEBENCH(3, "replay", trace)->err, "diverged");
}

Test(run, a_finding_that_does_not_reproduce_is_reported_as_such) {
    const json_t *report = REPORT(1, "run", "--seeds", "3", SUBJECT, "once");
    cr_assert_not(rb_test_flag(report, "findings.0.replayable"));
    rb_test_contains(rb_test_text(report, "findings.0.caveat"), "the replay");
}

Test(run, single_seeds_add_up_to_the_run_that_holds_them) {
    const json_t *whole = REPORT(1, "run", "--seeds", "12", "--block", "8", SUBJECT, "lost");
    uint64_t digest = 0;
    long long failing = 0;
    for (int seed = 1; seed <= 12; seed++) {
        struct rb_test_process *one = rb_test_finish(START("run", "--json", "--block", "8",
                                                           "--seed", rb_test_format("%d", seed),
                                                           "--save", "one.json", SUBJECT, "lost"));
        digest += strtoull(rb_test_text(rb_test_parse(one->out), "digest"), NULL, 16);
        failing += one->status;
        RACEBENCH(one->status, "replay", "one.json");
    }
    cr_assert_eq(digest, strtoull(rb_test_text(whole, "digest"), NULL, 16));
    cr_assert_eq(failing, rb_test_number(whole, "failing"));
    cr_assert_lt(failing, 12);
}

Test(run, fail_fast_stops_at_the_first_failing_seed) {
    const json_t *report =
        REPORT(1, "run", "--fail-fast", "--block", "2", "--jobs", "3", SUBJECT, "lost");
    cr_assert_eq(rb_test_number(report, "failing"), 1);
    cr_assert_eq(rb_test_number(report, "schedules"),
                 rb_test_number(report, "findings.0.first_seed"));
}

Test(run, an_ignored_kind_is_counted_but_is_no_finding) {
    const json_t *report =
        REPORT(0, "run", "--seeds", "20", "--ignore", "data-race", SUBJECT, "races");
    cr_assert_str_eq(rb_test_text(report, "ignored.0.kind"), "data-race");
    cr_assert_eq(rb_test_number(report, "ignored.0.count"), 20);
}

Test(run, time_alone_sets_no_limit_on_seeds) {
    const json_t *report = rb_test_parse(
        rb_test_finish(START("run", "--json", "--time", "300ms", SUBJECT, "clean"))->out);
    cr_assert_str_eq(rb_test_text(report, "ending"), "time");
    cr_assert(json_is_null(rb_test_at(report, "settings.seeds")));
}

Test(run, a_crash_is_a_finding) {
    const json_t *report = REPORT(1, "run", "--seeds", "5", SUBJECT, "crash");
    cr_assert_eq(rb_test_number(rb_test_finding(report, "crash"), "count"), 5);
    cr_assert(rb_test_flag(rb_test_finding(report, "crash"), "replayable"));
}

Test(run, it_gives_up_after_three_timeouts) {
    const json_t *reports[] = {REPORT(1, "run", "--timeout", "100ms", SUBJECT, "hang"),
                               REPORT(1, "run", "--max-events", "500", SUBJECT, "endless")};
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        cr_assert_eq(rb_test_number(reports[i], "schedules"), 3);
        cr_assert_eq(rb_test_number(rb_test_finding(reports[i], "timeout"), "count"), 3);
        cr_assert_str_eq(rb_test_text(reports[i], "ending"), "timeouts");
    }
}

Test(run, a_program_that_starts_no_thread_does_not_pass) {
    rb_test_contains(RACEBENCH(3, "run", "--seeds", "5", SUBJECT)->err,
                     "never started a second thread");
}

Test(run, a_script_may_wrap_the_program) {
    rb_test_write("wrapper", "#!/bin/sh\necho chatter\n\"$@\"\n");
    const json_t *report = REPORT(1, "run", "--seeds", "100", "./wrapper", SUBJECT, "lost");
    RACEBENCH(1, "replay", first_trace(report));
}

Test(run, real_threads_have_no_digest_and_no_trace) {
    const json_t *report =
        REPORT(1, "run", "--scheduler", "threads", "--seeds", "3", SUBJECT, "echo", "hello");
    cr_assert(json_is_null(rb_test_at(report, "digest")));
    cr_assert(json_is_null(rb_test_at(report, "findings.0.trace")));
    cr_assert_str_eq(rb_test_text(report, "findings.0.output"), "[hello]\n");
}

Test(run, exhaustive_says_whether_it_finished_and_within_what_bounds) {
    const json_t *report =
        REPORT(0, "run", "--scheduler", "exhaustive", "--preemptions", "1", SUBJECT, "clean");
    cr_assert(rb_test_flag(report, "complete"));
    cr_assert_eq(rb_test_number(report, "bounds.preemptions"), 1);
    report = REPORT(0, "run", "--scheduler", "exhaustive", "--seeds", "10", SUBJECT, "clean");
    cr_assert_not(rb_test_flag(report, "complete"));
    cr_assert_eq(rb_test_number(report, "schedules"), 10);
    rb_test_contains(RACEBENCH(3, "run", "--scheduler", "exhaustive", "--preemptions", "0",
                               "--seed", "900", SUBJECT, "clean")
                         ->err,
                     "complete before seed 900");
}

Test(run, a_prebuilt_library_that_starts_threads_is_named) {
    rb_test_write(
        "pool.c",
        "#include <pthread.h>\nstatic void *idle(void *p) { return p; }\n"
        "void work(void) { pthread_t t; pthread_create(&t, 0, idle, 0); pthread_join(t, 0); }\n");
    rb_test_expect(0, rb_test_start(WORDS("cc", "-shared", "-fPIC", "pool.c", "-o", "libpool.so")));
    const char *program = BUILD(
        rb_test_write("user.c", "void work(void);\nint main(void) { work(); }\n"), "./libpool.so");
    cr_assert_str_eq(rb_test_text(REPORT(0, "run", "--seeds", "2", program), "uninstrumented.0"),
                     "libpool.so");
}
