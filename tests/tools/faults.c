#include "tests/tools/same.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Whatever the command leaves running becomes the test's child. */
static void enter(void) {
    rb_test_enter();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

TestSuite(faults, .init = enter, .fini = rb_test_leave);

#define LONG_RUN "--seeds", "4000", "--jobs", "2", SUBJECT, "lost"

static size_t count_files(const char *pattern) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void await_file(const char *pattern) {
    while (count_files(pattern) == 0)
        g_usleep(2000);
}

/* Returns once the run, which would take seconds, has saved its first trace. */
static struct rb_test_process *start_slow_run(void) {
    g_setenv("SUBJECT_DAWDLES", "1", TRUE);
    struct rb_test_process *run = START("run", "--json", LONG_RUN);
    g_unsetenv("SUBJECT_DAWDLES");
    await_file("racebench-out/*.trace.json");
    return run;
}

static void assert_no_process_is_left(void) {
    cr_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void interrupt_and_resume(int signal_number) {
    struct rb_test_process *run = start_slow_run();
    kill(run->pid, signal_number);
    const json_t *partial = rb_test_parse(rb_test_expect(1, run)->out);
    assert_no_process_is_left();
    cr_assert_str_eq(rb_test_text(partial, "ending"), "interrupted");
    RACEBENCH(1, "replay", rb_test_text(partial, "findings.0.trace"));
    const char *prefix = rb_test_format("%lld", rb_test_number(partial, "schedules"));
    cr_assert_str_eq(rb_test_text(partial, "digest"),
                     rb_test_text(REPORT(1, "run", "--seeds", prefix, SUBJECT, "lost"), "digest"));

    /* The trace is written again only if its seed is counted again. */
    cr_assert_eq(unlink(rb_test_text(partial, "findings.0.trace")), 0);
    const json_t *resumed = REPORT(1, "run", "--resume", LONG_RUN);
    cr_assert_eq(count_files("racebench-out/*"), 0);
    assert_same_result(resumed, REPORT(1, "run", LONG_RUN));
}

Test(faults, ctrl_c_gives_the_report_so_far_and_resume_finishes_it) {
    interrupt_and_resume(SIGINT);
}

Test(faults, sigterm_gives_the_report_so_far_and_resume_finishes_it) {
    interrupt_and_resume(SIGTERM);
}

/* With no limit of its own, the schedule would hold the command for as long as it was waited for.
 */
Test(faults, neither_the_end_of_its_time_nor_sigterm_waits_for_a_schedule) {
    const char *program = BUILD("tests/scheduler/subjects/endless_output.c", "-O1");
    const char *text = RACEBENCH(3, "run", "--time", "200ms", "--timeout", "0", program)->err;
    rb_test_contains(text, "no schedule");

    rb_test_write("wrapper", "#!/bin/sh\n: >started\nexec \"$@\"\n");
    struct rb_test_process *run = START("run", "--timeout", "0", "./wrapper", program);
    await_file("started");
    kill(run->pid, SIGTERM);
    rb_test_expect(3, run);
    assert_no_process_is_left();
}

/* Interrupts a run as it waits for the program's second start, which would be a replay. */
static const json_t *interrupt_first_replay(int status, const char *const *argv) {
    rb_test_write("wrapper",
                  "#!/bin/sh\nif ! mkdir first && mkdir second; then exec sleep 100; fi\n"
                  "exec \"$@\"\n");
    struct rb_test_process *run = rb_test_start(argv);
    await_file("second");
    kill(run->pid, SIGTERM);
    return rb_test_parse(rb_test_expect(status, run)->out);
}

/* It has a million runs. */
Test(faults, a_trace_that_would_take_seconds_to_write_does_not_hold_up_sigterm) {
    const json_t *report =
        interrupt_first_replay(1, WORDS(rb_test_command(), "run", "--json", "--seeds=1",
                                        "--timeout=0", "./wrapper", SUBJECT, "naps"));
    rb_test_contains(rb_test_text(report, "findings.0.caveat"), "--seed 1 --save");
    cr_assert_eq(count_files("racebench-out/*.trace.json"), 0);
}

#define SUPPRESSED                                                                                 \
    "--seeds=3", "--jobs=1", "--timeout=0", "--suppressions=rules", "./wrapper", SUBJECT

static const json_t *without_time_for_stacks(int status, const char *mode) {
    rb_test_write("rules", "race:count_fruit");
    return interrupt_first_replay(status,
                                  WORDS(rb_test_command(), "run", "--json", SUPPRESSED, mode));
}

Test(faults, a_race_that_there_is_no_time_to_hold_against_the_suppressions_waits_for_resume) {
    const json_t *partial = without_time_for_stacks(3, "races");
    cr_assert_eq(rb_test_length(partial, "findings"), 0);
    rb_test_contains(rb_test_warnings(partial), "held against the suppressions");
    const json_t *resumed = REPORT(0, "run", "--resume", SUPPRESSED, "races");
    cr_assert_eq(rb_test_number(resumed, "suppressed.0.count"), 3);
    cr_assert_str_empty(rb_test_warnings(resumed));
}

Test(faults, a_failure_beside_such_a_race_does_not_wait) {
    cr_assert_not_null(rb_test_finding(without_time_for_stacks(1, "races-and-abort"), "crash"));
}

Test(faults, an_interrupted_run_that_found_nothing_does_not_pass) {
    rb_test_write("wrapper", "#!/bin/sh\n: >started\nexec \"$@\"\n");
    struct rb_test_process *run = START("run", "--time", "1h", "./wrapper", SUBJECT, "clean");
    await_file("started");
    kill(run->pid, SIGINT);
    rb_test_contains(rb_test_expect(3, run)->err, "--resume");
}

Test(faults, a_killed_command_leaves_no_process_and_can_be_resumed) {
    struct rb_test_process *run = START("run", "--time", "1h", "--jobs", "1", SUBJECT, "clean");
    await_file("racebench-out/*.resume");
    kill(run->pid, SIGKILL);
    rb_test_expect(128 + SIGKILL, run);
    while (wait(NULL) > 0) /* a survivor would hold the test here until it times out */
        continue;
    const json_t *resumed = REPORT(0, "run", "--resume", "--time", "1s", SUBJECT, "clean");
    cr_assert_geq(json_number_value(rb_test_at(resumed, "seconds")), 2.0);
}

Test(faults, a_killed_workers_seeds_are_run_again) {
    /* Only the first workers are slow, and they say who they are. */
    rb_test_write("wrapper",
                  "#!/bin/sh\nif [ -z \"$(ls racebench-out/*.json)\" ] && mkdir first; then\n"
                  "  echo $$ >worker; export SUBJECT_DAWDLES=1\nfi\nexec \"$@\"\n");
    struct rb_test_process *run =
        START("run", "--json", "--jobs", "1", "--seeds", "4000", "./wrapper", SUBJECT, "lost");
    await_file("racebench-out/*.trace.json");
    kill((pid_t)strtol(rb_test_read("worker"), NULL, 10), SIGKILL);
    const json_t *report = rb_test_parse(rb_test_expect(1, run)->out);
    assert_no_process_is_left();
    rb_test_contains(rb_test_warnings(report), "a worker was killed");
    assert_same_result(report, REPORT(1, "run", "--seeds", "4000", "./wrapper", SUBJECT, "lost"));
}

Test(faults, a_worker_that_is_always_killed_is_an_error) {
    rb_test_write("wrapper", "#!/bin/sh\nkill -KILL $$\n");
    rb_test_contains(RACEBENCH(3, "run", "./wrapper")->err, "killed by SIGKILL");
}

Test(faults, a_full_disk_loses_no_finding_and_leaves_no_half_written_trace) {
    /* The limit on a file's size stands in for the disk. The pipe is not subject to it. */
    rb_test_write("wrapper", "#!/bin/sh\nulimit -S -f unlimited\nexec \"$@\"\n");
    const char *script = "(ulimit -S -f 1; \"$@\"; echo \"status $?\") 2>&1 | cat";
    const char *text =
        rb_test_finish(rb_test_start(WORDS("sh", "-c", script, "sh", rb_test_command(), "run",
                                           "./wrapper", SUBJECT, "races")))
            ->out;
    rb_test_contains(text, "#0 bump");
    rb_test_contains(text, "racebench: cannot write racebench-out/");
    rb_test_contains(text, "status 3\n");
    cr_assert_eq(count_files("racebench-out/*"), 0);
    rb_test_contains(RACEBENCH(3, "run", "--junit", "/dev/full", SUBJECT, "clean")->err,
                     "No space");
}

Test(faults, runs_may_share_a_folder) {
    struct rb_test_process *runs[] = {START("run", "--json", SUBJECT, "echo", "one"),
                                      START("run", "--json", SUBJECT, "echo", "two"),
                                      START("run", "--json", SUBJECT, "echo", "two")};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        const json_t *report = rb_test_parse(rb_test_expect(1, runs[i])->out);
        rb_test_contains(RACEBENCH(1, "replay", rb_test_text(report, "findings.0.trace"))->out,
                         i == 0 ? "[one]" : "[two]");
    }
}

Test(faults, odd_paths_and_arguments_arrive_unchanged) {
    cr_assert(mkdir("a földer", 0777) == 0 && chdir("a földer") == 0);
    cr_assert_eq(symlink(SUBJECT, "it's 日本"), 0);
    const char *text = RACEBENCH(1, "run", "--seeds=2", "--out", "o u$t", "./it's 日本", "echo",
                                 "$(touch x); *", "", "\xff--json")
                           ->out;
    const char *replay = strstr(text, "Replay: racebench ");
    cr_assert_not_null(replay);
    const char *line = rb_test_format("\"$0\" %.*s", (int)strcspn(replay + 18, "\n"), replay + 18);
    struct rb_test_process *again =
        rb_test_expect(1, rb_test_start(WORDS("sh", "-c", line, rb_test_command())));
    rb_test_contains(again->out, "| [$(touch x); *]\n    | []\n");
    rb_test_contains(again->err, "'\\xff--json'");
    cr_assert_neq(access("x", F_OK), 0);
}

Test(faults, memory_does_not_grow_with_the_seeds) {
#if defined(RB_TEST_SANITIZED)
    cr_skip_test("SKIPPED: a sanitizer holds on to freed memory");
#endif
    long few = 0; /* the peak varies by a few percent with where the libraries land */
    for (int i = 0; i < 3; i++) {
        long peak = RACEBENCH(0, "run", "--seeds", "10000", SUBJECT, "clean")->peak_kib;
        few = MAX(few, peak);
    }
    long many = RACEBENCH(0, "run", "--seeds", "200000", SUBJECT, "clean")->peak_kib;
    cr_assert_leq(many, few + few / 10, "%ld KiB grew to %ld", few, many);
}

/* What a run prints when its output and errors both go to a terminal. */
static const char *on_a_terminal(const char *setting) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    cr_assert(terminal >= 0 && unlockpt(terminal) == 0);
    struct rb_test_process *run = rb_test_start(
        WORDS("sh", "-c", "\"$@\" >\"$0\" 2>&1", ptsname(terminal), "env", "TERM=xterm", setting,
              rb_test_command(), "run", "--seeds=1", SUBJECT, "echo"));
    /* The kernel hands the text over in pieces, and then fails once no writer is left. */
    const char *text = "";
    char piece[4096];
    for (ssize_t size = 0; (size = read(terminal, piece, sizeof piece)) > 0;)
        text = rb_test_format("%s%.*s", text, (int)size, piece);
    close(terminal);
    rb_test_expect(1, run);
    return text;
}

Test(faults, a_terminal_gets_progress_and_colour_unless_no_color_is_set) {
    const char *coloured = on_a_terminal("NO_COLOR=");
    rb_test_contains(coloured, "of 1 schedules, 0 failing");
    rb_test_contains(coloured, "\033[1;31mexit-status:");
    const char *plain = on_a_terminal("NO_COLOR=1");
    rb_test_contains(plain, "exit-status:");
    cr_assert_null(strstr(plain, "\033[0m"));
}
