/* The command's part in --private, --stdin and --faults. */
#include "tests/tools/same.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void enter(void) {
    rb_test_enter();
    cr_assert_eq(mkdir("scratch", 0700), 0);
    g_autofree char *scratch = g_canonicalize_filename("scratch", NULL);
    g_setenv("TMPDIR", scratch, TRUE);
}

static void assert_nothing_is_left(void) {
    g_autoptr(GDir) scratch = g_dir_open("scratch", 0, NULL);
    const char *name = g_dir_read_name(scratch);
    cr_assert_null(name, "%s is left", name);
}

TestSuite(world, .init = enter, .fini = rb_test_leave);

/* Runs a line of shell, in which "$@" is the command with these arguments. */
#define IN_SHELL(status, line, ...)                                                                \
    rb_test_expect(status,                                                                         \
                   rb_test_start(WORDS("sh", "-c", line, "sh", rb_test_command(), __VA_ARGS__)))

static const char *script(const char *lines) {
    return rb_test_write("./wrapper", rb_test_format("#!/bin/sh\n%s\n", lines));
}

static const char *first_trace(const json_t *report) {
    return rb_test_text(report, "findings.0.trace");
}

static const json_t *settings_of(const char *trace) {
    return rb_test_at(rb_test_parse(rb_test_read(trace)), "settings");
}

static void await_file(const char *path) {
    while (access(path, F_OK) != 0)
        g_usleep(2000);
}

/* ---- Options ---- */

Test(world, what_cannot_work_is_refused) {
    static const char *const wrong[][3] = {
        {"--faults=disk", "--seeds=1", "not 'disk'"},
        {"--faults=thread,", "--seeds=1", "not 'thread,'"},
        {"--faults=", "--seeds=1", "not ''"},
        {"--faults=thread", "--scheduler=threads", "--faults cannot be used"},
        {"--private", "--scheduler=threads", "--private cannot be used"},
        {"--faults=thread,alloc", "--tsan", "--faults alloc"},
        {"--stdin=absent", "--seeds=1", "No such file"},
        {"--stdin=.", "--seeds=1", "Is a directory"},
        {"--stdin=/dev/zero", "--seeds=1", "larger than 16 MiB"}};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        rb_test_contains(RACEBENCH(2, "run", wrong[i][0], wrong[i][1], SUBJECT)->err, wrong[i][2]);
}

/* It says hello as version 1 does, and then notes whether it is told to run. */
Test(world, an_older_program_is_refused_before_it_runs) {
    const char *older =
        script("printf '\\1\\0\\0\\0\\10\\0\\0\\0\\1\\0\\0\\0\\0\\0\\0\\0' >$RACEBENCH_REPLIES\n"
               "head -c 1 $RACEBENCH_REQUESTS && : >ran");
    for (const char *const *option = WORDS("--private", "--stdin=-", "--faults=thread");
         *option != NULL; option++)
        rb_test_contains(RACEBENCH(3, "run", *option, older)->err, "link it again");
    cr_assert_neq(access("ran", F_OK), 0);
    assert_nothing_is_left();
}

Test(world, a_temporary_folder_that_cannot_serve_is_named) {
    g_autofree char *name = g_strnfill(250, 'x');
    const char *deep = rb_test_format("%s/%s/%s/%s", name, name, name, name);
    cr_assert_eq(g_mkdir_with_parents(deep, 0700), 0);
    g_setenv("TMPDIR", deep, TRUE);
    rb_test_contains(RACEBENCH(3, "run", "--private", SUBJECT)->err, "set TMPDIR to a shorter");
    cr_assert_eq(rmdir(deep), 0);
    rb_test_contains(RACEBENCH(3, "run", "--private", SUBJECT)->err, "set TMPDIR to a writable");
}

Test(world, a_limit_of_256_open_files_is_enough_for_any_jobs) {
    const json_t *unlimited = REPORT(1, "run", "--private", "--block=5", SUBJECT, "lost");
    for (const char *const *jobs = WORDS("--jobs=8", "--jobs=200"); *jobs != NULL; jobs++)
        assert_same_result(unlimited,
                           rb_test_parse(IN_SHELL(1, "ulimit -n 256 && \"$@\"", "run", "--json",
                                                  "--private", "--block=5", *jobs, SUBJECT, "lost")
                                             ->out));
}

/* ---- Traces and reports ---- */

Test(world, every_process_of_a_trace_gets_the_exact_input) {
    const char *wrapper =
        script("set -e\ncmp bytes \"$(ls -td $TMPDIR/*/world/input | head -n 1)\"\n"
               "exec \"$@\"");
    const json_t *report =
        rb_test_parse(IN_SHELL(1, "printf '\\357\\273\\277\\0\\377' | tee bytes | \"$@\"", "run",
                               "--json", "--stdin=-", "--seeds=50", wrapper, SUBJECT, "lost")
                          ->out);
    cr_assert(rb_test_flag(report, "findings.0.replayable"));
    RACEBENCH(1, "replay", first_trace(report));
    RACEBENCH(0, "shrink", first_trace(report), "-o", "small");
    cr_assert_str_eq(rb_test_text(settings_of("small"), "stdin.base64"), "77u/AP8=");
    cr_assert(rb_test_flag(REPORT(0, "explain", "small"), "depends_on_order"));
    RACEBENCH(1, "run", "--near=small", "--seeds=50");
    assert_nothing_is_left();
}

Test(world, a_search_near_a_trace_takes_its_settings) {
    const char *trace =
        first_trace(REPORT(1, "run", "--private", "--faults=alloc", "--stdin",
                           rb_test_write("input", ""), "--seeds=50", SUBJECT, "lost"));
    const json_t *near = REPORT(1, "run", "--near", trace, "--seeds=50", SUBJECT, "lost");
    cr_assert(json_equal(settings_of(first_trace(near)), settings_of(trace)));
    cr_assert(rb_test_flag(settings_of(trace), "private"));
    cr_assert_str_eq(rb_test_text(settings_of(trace), "faults.0"), "alloc");
    cr_assert_str_eq(rb_test_text(settings_of(trace), "stdin.base64"), "");
    cr_assert_str_eq(rb_test_text(settings_of(trace), "rules"), "world");

    near = REPORT(1, "run", "--near", rb_test_source("tests/tools/formats/1.trace.json"),
                  "--seeds=5", SUBJECT, "races");
    cr_assert_str_eq(rb_test_text(settings_of(first_trace(near)), "rules"), "threads");
}

Test(world, a_run_without_the_options_has_the_settings_of_the_first_release) {
    const json_t *stored =
        rb_test_parse(rb_test_read(rb_test_source("tests/tools/formats/1.report.json")));
    cr_assert_eq(
        json_object_size(rb_test_at(REPORT(0, "run", "--seeds=2", SUBJECT, "clean"), "settings")),
        json_object_size(rb_test_at(stored, "settings")));
}

static const char *shard(const char *path, const char *which, const char *option) {
    return rb_test_write(path, RACEBENCH(0, "run", "--json", "--seeds=4", "--block=2", "--shard",
                                         which, option, SUBJECT, "clean")
                                   ->out);
}

Test(world, shards_merge_only_if_they_had_the_same_options_and_input) {
    rb_test_write("one", "1");
    rb_test_write("same", "1");
    rb_test_write("two", "2");
    static const char *const differing[][3] = {{"--jobs=1", "--private", "differ in private"},
                                               {"--faults=thread", "--jobs=1", "differ in faults"},
                                               {"--stdin=one", "--stdin=two", "differ in stdin"}};
    for (size_t i = 0; i < G_N_ELEMENTS(differing); i++)
        rb_test_contains(RACEBENCH(2, "merge", shard("a", "1/2", differing[i][0]),
                                   shard("b", "2/2", differing[i][1]))
                             ->err,
                         differing[i][2]);
    RACEBENCH(0, "merge", shard("a", "1/2", "--stdin=one"), shard("b", "2/2", "--stdin=same"));
}

/* ---- Folders ---- */

#define LITTER                                                                                     \
    "for folder in $TMPDIR/*/world; do mkdir -p $folder/a/b && chmod 0 $folder/a; done "           \
    "2>/dev/null\n"

Test(world, a_refusal_or_a_killed_worker_leaves_nothing) {
    RACEBENCH(3, "run", "--private", "--jobs=1", "--tsan", script(LITTER "exec \"$@\""), SUBJECT);
    RACEBENCH(3, "run", "--private", "--jobs=1", script(LITTER "kill -KILL $$"));
    assert_nothing_is_left();
}

static void interrupt(struct rb_test_process *command, int signal_number, int status) {
    await_file("started");
    kill(command->pid, signal_number);
    rb_test_expect(status, command);
    cr_assert_eq(unlink("started"), 0);
    assert_nothing_is_left();
}

Test(world, a_signal_leaves_nothing) {
    const char *wrapper = script("exec \"$@\"");
    const char *trace = first_trace(REPORT(1, "run", "--private", wrapper, SUBJECT, "races"));
    script(LITTER ": >started\nexec sleep 100");
    interrupt(START("run", "--private", "--jobs=1", wrapper), SIGINT, 3);
    interrupt(START("replay", trace), SIGINT, 128 + SIGINT);
    interrupt(START("explain", trace), SIGTERM, 128 + SIGTERM);
}
