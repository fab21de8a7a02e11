/* What a program does beyond threads and memory either works or is named, and never hangs. */
#include "tests/support/support.h"

#define SUBJECT(name) rb_test_source("tests/scheduler/subjects/" name)
#define HERE "-L.", "-Wl,-rpath,$ORIGIN"

TestSuite(world, .init = rb_test_enter, .fini = rb_test_leave);

static const char *const carriers[] = {"fiber", "baton"};

static void prebuild(const char *source, const char *library) {
    rb_test_expect(0, rb_test_start(WORDS("cc", "-O2", "-shared", "-fPIC", source, "-o", library)));
}

static const char *build_world(void) {
    prebuild(SUBJECT("prebuilt.c"), "libprebuilt.so");
    return BUILD(SUBJECT("world.c"), HERE, "-lprebuilt");
}

static const char *message_of(const json_t *report, const char *kind) {
    const json_t *finding = rb_test_finding(report, kind);
    cr_assert_not_null(finding, "no %s", kind);
    return rb_test_text(finding, "message");
}

Test(world, what_cannot_be_scheduled_is_refused_by_name) {
    const char *program = build_world();
    const char *const *names = WORDS("execlp", "daemon", "aio_read");
    for (; *names; names++)
        rb_test_contains(RACEBENCH(3, "run", "--seeds", "1", program, *names)->err, *names);
}

Test(world, children_end_as_they_would_without_racebench) {
    const char *program = build_world();
    rb_test_expect(0, rb_test_start(WORDS(program, "children")));
    for (size_t i = 0; i < G_N_ELEMENTS(carriers); i++) {
        const json_t *report =
            REPORT(0, "run", "--seeds", "3", "--carrier", carriers[i], program, "children");
        cr_assert_eq(rb_test_number(report, "schedules"), 3);
        rb_test_contains(rb_test_warnings(report), "executes sh");
    }
}

Test(world, a_fatal_signal_is_a_crash_whatever_is_blocked_or_ignored) {
    const char *program = build_world();
    rb_test_contains(message_of(REPORT(1, "run", "--seeds", "2", program, "terminate"), "crash"),
                     "SIGTERM");
    rb_test_contains(message_of(REPORT(1, "run", "--seeds", "2", program, "crash"), "crash"),
                     "SIGSEGV at address 0x8");
}

/* The timeout is longer than the test may take, so only a proof can end these. */
Test(world, a_certain_hang_names_its_thread_library_and_call) {
    const char *program = build_world();
    struct rb_test_process *runs[2][2];
    for (size_t i = 0; i < 4; i++)
        runs[i / 2][i % 2] = START("run", "--seeds", "1", "--timeout", "1000s", "--carrier",
                                   carriers[i / 2], program, i % 2 ? "futex" : "spin");
    for (size_t i = 0; i < 2; i++) {
        rb_test_contains(rb_test_expect(1, runs[i][0])->out,
                         "main is stuck in libprebuilt.so, in a call of spin_until_set: it loops");
        rb_test_contains(rb_test_expect(1, runs[i][1])->out,
                         "main is stuck in libprebuilt.so, in a call of wait_until_set: it waits");
    }
}

Test(world, a_long_call_is_neither_cut_short_nor_interrupted) {
    const char *program = build_world();
    for (const char *const *way = WORDS("poll", "poll busily", "compute"); *way; way++)
        RACEBENCH(0, "run", "--seeds", "1", "--timeout", "100s", program, *way);
}

/* A schedule that makes no event for a while looks like one that hangs, and is probed. */
Test(world, a_probe_leaves_no_mark_on_a_schedule) {
    const char *program = build_world();
    const json_t *calm = REPORT(0, "run", "--seeds", "2", program, "stand still");
    g_setenv("PROBED", "1", TRUE);
    const json_t *probed = REPORT(0, "run", "--seeds", "2", program, "stand still");
    cr_assert_str_eq(rb_test_text(calm, "digest"), rb_test_text(probed, "digest"));
}

Test(world, a_thread_that_a_constructor_starts_is_scheduled) {
    prebuild(SUBJECT("early_worker.c"), "libearly.so");
    const char *program = BUILD(SUBJECT("early_user.c"), HERE, "-learly");
    for (size_t i = 0; i < G_N_ELEMENTS(carriers); i++)
        RACEBENCH(0, "run", "--seeds", "50", "--carrier", carriers[i], program);
    message_of(REPORT(1, "run", "--seeds", "50", program, "carelessly"), "data-race");
}

Test(world, a_plugin_is_found_explored_and_unloaded) {
    cr_assert_eq(g_mkdir_with_parents("plugins", 0700), 0);
    RACEBENCH(0, "cc", "-shared", "-fPIC", SUBJECT("plugin.c"), "-o", "plugins/libplugin.so");
    RACEBENCH(0, "cc", "-shared", "-fPIC", "-DOPENER", SUBJECT("plugin.c"), "-o", "libopener.so",
              "-Wl,-rpath,$ORIGIN/plugins");
    const char *program = BUILD(SUBJECT("plugin_host.c"), HERE, "-lopener", "-rdynamic");
    rb_test_expect(0, rb_test_start(WORDS(program)));
    const json_t *on_fibers = REPORT(0, "run", "--seeds", "40", "--carrier", "fiber", program);
    const json_t *on_threads = REPORT(0, "run", "--seeds", "40", "--carrier", "baton", program);
    cr_assert_str_eq(rb_test_text(on_fibers, "digest"), rb_test_text(on_threads, "digest"));

    const json_t *report = REPORT(1, "run", "--seeds", "40", program, "carelessly");
    rb_test_contains(rb_test_text(report, "findings.0.locations.0"), "plugin.c:");
    RACEBENCH(1, "replay", rb_test_text(report, "findings.0.trace"));
}
