/* OpenMP with each compiler. tests/programs/openmp has the faulty programs' verdicts. */
#include "tests/support/support.h"

#include <criterion/parameterized.h>

#define SUBJECT(name) "tests/scheduler/subjects/openmp/" name
#define PROGRAM(name) "tests/programs/openmp/" name

struct compiler {
    char word[8];
};

static struct compiler compilers[] = {{"clang"}, {"gcc"}};

#define WITH_EACH_COMPILER(name)                                                                   \
    static void name(void);                                                                        \
    ParameterizedTestParameters(openmp, name) {                                                    \
        return cr_make_param_array(struct compiler, compilers, G_N_ELEMENTS(compilers));           \
    }                                                                                              \
    ParameterizedTest(struct compiler *compiler, openmp, name) {                                   \
        g_setenv("RACEBENCH_CC", compiler->word, TRUE);                                            \
        name();                                                                                    \
    }                                                                                              \
    static void name(void)

TestSuite(openmp, .init = rb_test_enter, .fini = rb_test_leave);

/* libgomp holds the subject's own claims to account. libomp 14 fails some of them now and then. */
static const char *expect_clean(const char *source, const char *argument) {
    const char *program = BUILD(source, "-fopenmp", "-O1");
    g_setenv("OMP_NUM_THREADS", argument, TRUE);
    g_setenv("OMP_WAIT_POLICY", "passive", TRUE);
    if (strcmp(g_getenv("RACEBENCH_CC"), "gcc") == 0)
        rb_test_expect(0, rb_test_start(WORDS(program, argument)));
    g_unsetenv("OMP_NUM_THREADS");
    const json_t *report = REPORT(0, "run", "--seeds", "40", "--cpus", argument, program, argument);
    cr_assert_str_empty(rb_test_warnings(report));
    return program;
}

WITH_EACH_COMPILER(every_loop_schedule_runs_each_iteration_once) {
    expect_clean(SUBJECT("loops.c"), "4");
}

WITH_EACH_COMPILER(tasks_keep_their_dependences_groups_and_reductions) {
    expect_clean(SUBJECT("tasks.c"), "3");
}

WITH_EACH_COMPILER(a_task_may_write_into_the_live_frames_of_a_recursion) {
    expect_clean(SUBJECT("recursive_tasks.c"), "3");
}

WITH_EACH_COMPILER(a_team_has_as_many_members_as_cpus_whatever_the_environment_says) {
    const char *program = expect_clean(SUBJECT("teams.c"), "2");
    g_setenv("OMP_NUM_THREADS", "1", TRUE);
    const json_t *report = REPORT(0, "run", "--seeds", "5", "--cpus", "5", program, "5");
    rb_test_contains(rb_test_warnings(report), "OMP_NUM_THREADS has no effect");
}

WITH_EACH_COMPILER(a_program_runs_on_its_own_library_unless_it_is_controlled) {
    const char *program = BUILD(PROGRAM("correct_team.c"), "-fopenmp");
    cr_assert_str_empty(rb_test_expect(0, rb_test_start(WORDS(program)))->err);
    const char *text = RACEBENCH(0, "run", "--scheduler", "threads", "--seeds", "3", program)->out;
    rb_test_contains(text, " uses threads but was not built for racebench");
}

WITH_EACH_COMPILER(reports_name_the_member_the_region_and_the_critical_section) {
    const char *text =
        RACEBENCH(1, "run", "--seeds", "9", BUILD(PROGRAM("shared_index.c"), "-fopenmp"))->out;
    rb_test_contains(text, " of thread 1");
    rb_test_contains(text, "#0 OpenMP region at shared_index.c:21 ");
    cr_assert(!strstr(text, "omp_") && !strstr(text, "OMP_"), "%s", text);
    text = RACEBENCH(1, "run", "--seeds", "99", BUILD(PROGRAM("crossed_criticals.c"), "-fopenmp"))
               ->out;
    rb_test_contains(text, "critical(source)");
}

WITH_EACH_COMPILER(a_missing_dependence_is_shrunk_and_explained) {
    const json_t *report =
        REPORT(1, "run", "--seeds", "200", BUILD(PROGRAM("task_dependence.c"), "-fopenmp"));
    RACEBENCH(0, "shrink", "--output", "short.trace.json",
              rb_test_text(rb_test_finding(report, "assertion"), "trace"));
    const char *text = RACEBENCH(0, "explain", "--all", "short.trace.json")->out;
    rb_test_contains(text, "task_dependence.c:23 before ");
    rb_test_contains(text, "takes a task");
}

Test(openmp, a_trace_follows_its_region_to_another_line) {
    g_setenv("RACEBENCH_CC", "gcc", TRUE);
    const char *source = rb_test_read(rb_test_source(PROGRAM("task_dependence.c")));
    const char *program = BUILD(rb_test_write("graph.c", source), "-fopenmp");
    const json_t *finding =
        rb_test_finding(REPORT(1, "run", "--seeds", "200", program), "assertion");
    program = BUILD(rb_test_write("graph.c", rb_test_format("int added;\n%s", source)), "-fopenmp");
    const json_t *replay =
        REPORT(1, "replay", "--program", program, rb_test_text(finding, "trace"));
    cr_assert_not_null(rb_test_finding(replay, "assertion"));
}

WITH_EACH_COMPILER(an_exhaustive_search_tries_each_taker_of_a_task) {
    const json_t *report = REPORT(1, "run", "--scheduler", "exhaustive", "--cpus", "2", "--seeds",
                                  "100000", BUILD(PROGRAM("missing_taskwait.c"), "-fopenmp"));
    cr_assert(rb_test_flag(report, "complete"));
    cr_assert_not_null(rb_test_finding(report, "data-race"));
    cr_assert_lt(rb_test_number(rb_test_finding(report, "assertion"), "count"),
                 rb_test_number(report, "schedules"));
}

Test(openmp, a_barrier_costs_an_exhaustive_search_few_schedules) {
    rb_test_write("barriers.c", "int main(void) {\n#pragma omp parallel num_threads(3)\n{\n"
                                "#pragma omp barrier\n#pragma omp barrier\n}}\n");
    g_setenv("RACEBENCH_CC", "gcc", TRUE);
    const json_t *report =
        REPORT(0, "run", "--scheduler", "exhaustive", BUILD("barriers.c", "-fopenmp"));
    cr_assert(rb_test_flag(report, "complete"));
    cr_assert_lt(rb_test_number(report, "schedules"), 6 * 6 * 6, "the orders of arrival alone");
}

WITH_EACH_COMPILER(teams_outlast_a_snapshot_and_a_fork_and_unknown_calls_are_refused) {
    const char *program = BUILD(SUBJECT("edges.c"), "-fopenmp");
    RACEBENCH(0, "run", "--seeds", "9", program, "none");
    rb_test_contains(RACEBENCH(3, "run", program, "affinity")->err, "_display_affinity, which");
}

Test(openmp, a_trace_of_the_first_release_keeps_its_teams_of_one) {
    g_setenv("RACEBENCH_CC", "gcc", TRUE);
    const json_t *report =
        REPORT(1, "run", "--seeds", "1", BUILD(SUBJECT("edges.c"), "-fopenmp"), "size");
    rb_test_contains(rb_test_text(report, "findings.0.message"), "status 3");
    const char *trace = rb_test_read(rb_test_text(report, "findings.0.trace"));
    rb_test_write("old.trace.json", rb_test_replace(trace, "\"world\"", "\"threads\""));
    const char *text = RACEBENCH(1, "run", "--seeds", "1", "--near", "old.trace.json")->out;
    rb_test_contains(text, "status 1");
}

Test(openmp, the_members_of_a_prebuilt_team_may_spin_for_each_other) {
    const char *source = rb_test_source(SUBJECT("spinning_library.c"));
    rb_test_expect(0, rb_test_start(WORDS("gcc", "-O1", "-fopenmp", "-shared", "-fPIC", "-o",
                                          "libspin.so", source)));
    g_setenv("RACEBENCH_CC", "gcc", TRUE);
    const char *program = BUILD(rb_test_source(SUBJECT("edges.c")), "-fopenmp", "-L.",
                                "-Wl,-rpath,$ORIGIN,--no-as-needed", "-lspin");
    const json_t *fibers = REPORT(0, "run", "--seeds", "6", "--jobs", "1", program, "spin");
    const json_t *threads = REPORT(0, "run", "--seeds", "6", "--carrier", "baton", program, "spin");
    cr_assert_str_eq(rb_test_text(fibers, "digest"), rb_test_text(threads, "digest"));
    rb_test_contains(rb_test_warnings(fibers), "a team of libspin.so wait for each other");
}

Test(openmp, thread_sanitizer_sees_the_same_order) {
    if (!RB_HAVE_TSAN || !rb_test_has("openmp")) {
        fputs("SKIPPED OpenMP under --tsan: it needs a clang with its runtime and omp.h\n", stderr);
        cr_skip_test("no --tsan");
    }
    RACEBENCH(0, "run", "--tsan", "--seeds", "4", BUILD(SUBJECT("tasks.c"), "-fopenmp", "--tsan"));
    const json_t *report = REPORT(1, "run", "--tsan", "--seeds", "9",
                                  BUILD(PROGRAM("chunks_order_nothing.c"), "-fopenmp", "--tsan"));
    cr_assert_not_null(rb_test_finding(report, "data-race"));
}
