/* The real gdb, and the real rr where one can record. */
#include "tests/replay/failure.h"

TestSuite(debuggers, .init = rb_test_enter, .fini = rb_test_leave);

#define BATCH "--", "-nx", "-batch"

/* Each part must come after the one before. */
static void expect_in_order(const char *text, const char *const *parts) {
    for (; *parts != NULL; parts++) {
        rb_test_contains(text, *parts);
        text = strstr(text, *parts) + strlen(*parts);
    }
}

static const char *lost_update(void) {
    return trace_of_program(build_case("pthread/lost_update.c", NULL), "assertion");
}

Test(debuggers, gdb_stops_in_the_failing_frame_and_names_the_workers) {
    const char *trace = trace_of_scenario("ndarray_layout", "bug", "wrong-result");
    const char *out =
        RACEBENCH(1, "replay", trace, "--gdb", BATCH, "-ex", "info frame", "-ex", "info threads")
            ->out;
    expect_in_order(out, WORDS("Stack level", " in rb_check (", "\"worker 1\"", "\"worker 2\""));
}

Test(debuggers, gdb_runs_to_the_cause_to_a_switch_and_back_to_an_event) {
    const char *out = RACEBENCH(1, "replay", lost_update(), "--timeout=1s", "--gdb", BATCH, "-ex",
                                "rb-cause", "-ex", "shell sleep 1.1", "-ex", "rb-switch", "-ex",
                                "rb-event 1", "-ex", "rb-failure", "-ex", "print balance")
                          ->out;
    expect_in_order(out,
                    WORDS("assert(balance == 20)", "int seen = balance", "At event", "At event 1.",
                          "pthread_create(&a", "assert(balance == 20)", "= 10"));
}

Test(debuggers, gdb_follows_children_to_the_failure_and_the_cause) {
    for (const char *const *mode = WORDS("fork", "spawn"); *mode != NULL; mode++) {
        const char *trace = trace_of_world(*mode, "--seeds=100", "assertion");
        const char *out =
            RACEBENCH(1, "replay", trace, "--gdb", BATCH, "-ex", "print balance", "-ex", "rb-cause",
                      "-ex", "rb-event 1", "-ex", "rb-switch", "-ex", "rb-failure")
                ->out;
        expect_in_order(out, WORDS("assert(balance == 2)", "= 1", "int seen = balance",
                                   "At event 1.", "At event", "assert(balance == 2)"));
    }
}

Test(debuggers, each_start_in_gdb_has_the_input_and_fresh_private_files) {
    rb_test_write("input", "x");
    const char *const traces[] = {trace_of_world("input", "--stdin=input", "assertion"),
                                  trace_of_world("folder", "--private", "assertion")};
    cr_assert_eq(remove("input"), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++)
        expect_in_order(RACEBENCH(1, "replay", traces[i], "--gdb", BATCH, "-ex", "rb-failure")->out,
                        WORDS("racebench adds", "    assert(", "    assert("));
    cr_assert_not(g_file_test("logs", G_FILE_TEST_EXISTS));
}

static const json_t *check_named(const json_t *report, const char *name) {
    for (size_t i = 0; i < rb_test_length(report, "checks"); i++) {
        const json_t *check = json_array_get(rb_test_at(report, "checks"), i);
        if (strcmp(rb_test_text(check, "name"), name) == 0)
            return check;
    }
    cr_assert_fail("doctor has no check of %s", name);
    return NULL;
}

Test(debuggers, doctor_tries_each_tool_and_gives_a_remedy) {
    g_setenv("RACEBENCH_CXX", "no-such-compiler", true);
    g_setenv("RACEBENCH_RR", "no-such-rr", true);
    const json_t *report = rb_test_parse(RACEBENCH(0, "doctor", "--json")->out);
    cr_assert(rb_test_flag(check_named(report, "cc"), "works"));
    cr_assert(rb_test_flag(check_named(report, "gdb"), "works"));
    cr_assert_not(rb_test_flag(check_named(report, "c++"), "works"));
    rb_test_contains(rb_test_text(check_named(report, "c++"), "remedy"), "RACEBENCH_CXX");
    rb_test_contains(rb_test_text(check_named(report, "rr"), "detail"), "no-such-rr");
}

/* Where rr cannot record, the refusal is all that there is to test. */
static void need_rr(const char *trace) {
    const struct rb_test_process *tried = rb_test_finish(START("replay", trace, "--rr-dir=kept"));
    if (tried->status == 1)
        return;
    cr_assert_eq(tried->status, 3);
    rb_test_contains(tried->err, "or use --gdb");
    cr_assert_not(g_file_test("kept", G_FILE_TEST_EXISTS));
    printf("SKIPPED the tests of rr: %s", tried->err);
    (void)fflush(stdout);
    cr_skip_test();
}

Test(debuggers, rr_goes_back_from_the_wrong_result_to_the_conversion) {
    need_rr(lost_update());
    const char *trace = trace_of_scenario("ndarray_layout", "bug", "wrong-result");
    const char *out = RACEBENCH(1, "replay", trace, "--rr", BATCH, "-ex",
                                "set $layout = &'scenario.c'::features->chunk->stored.layout",
                                "-ex", "watch -l *$layout if *$layout != RT_PLAIN", "-ex",
                                "reverse-continue", "-ex", "backtrace")
                          ->out;
    expect_in_order(out, WORDS(" in rb_check (", "RT_NCHW8C", "rt_chunk_make_plain",
                               place_of("scenarios/ndarray_layout/bug.c", "rt_chunk_make_plain(")));
}

Test(debuggers, rr_keeps_a_recording_and_refuses_to_overwrite_one) {
    const char *trace = lost_update();
    need_rr(trace);
    cr_assert(g_file_test("kept/racebench.gdb", G_FILE_TEST_EXISTS));
    rb_test_contains(RACEBENCH(2, "replay", trace, "--rr-dir=kept")->err, "not empty");
    const char *out = RACEBENCH(1, "replay", trace, "--rr", BATCH, "-ex", "rb-cause", "-ex",
                                "rb-switch", "-ex", "rb-event 1")
                          ->out;
    expect_in_order(out, WORDS("assert(balance == 20)", "int seen = balance", "At event",
                               "At event 1.", "pthread_create(&a"));
}

Test(debuggers, real_threads_under_rr_keep_only_a_failing_run) {
    need_rr(lost_update());
    const char *source = rb_test_write("exits.c", "#include <pthread.h>\n#include <unistd.h>\n"
                                                  "static void *idle(void *p) { return p; }\n"
                                                  "int main(int argc, char **argv) {\n"
                                                  "    pthread_t t;\n"
                                                  "    pthread_create(&t, 0, idle, argv);\n"
                                                  "    pthread_join(t, 0);\n"
                                                  "    if (argc == 3) pause();\n"
                                                  "    return argc - 1;\n}\n");
    const char *program = BUILD(source);
    RACEBENCH(0, "run", "--scheduler=threads", "--rr-dir=chaos", "--seeds=2", program);
    cr_assert_not(g_file_test("chaos", G_FILE_TEST_EXISTS));
    const json_t *report = REPORT(1, "run", "--scheduler=threads", "--rr", program, "fail");
    cr_assert_eq(rb_test_number(report, "schedules"), 1);
    cr_assert(g_file_test(rb_test_text(report, "recording"), G_FILE_TEST_IS_DIR));
    report =
        REPORT(1, "run", "--scheduler=threads", "--rr", "--timeout=2s", program, "and", "hang");
    cr_assert_not_null(rb_test_finding(report, "timeout"));
}
