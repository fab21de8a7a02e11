/* Programs under clang's own ThreadSanitizer, with a chosen schedule and on real threads. */
#include "tests/support/support.h"

#include <criterion/parameterized.h>
#include <glob.h>

#define PTHREAD "tests/programs/pthread/"
#define SUBJECTS "tests/scheduler/tsan/"
#define LIBRARY "tests/scheduler/tsan/library.c"
#define CATALOGUE "tests/scheduler/tsan/catalogue.cpp"
#define TSAN_BUILD(...) BUILD(__VA_ARGS__, "--tsan", "-O1")
#define EXPLORE(status, ...) REPORT(status, "run", "--tsan", "--jobs", "1", __VA_ARGS__)
#define ON_THREADS(status, ...) EXPLORE(status, "--scheduler", "threads", __VA_ARGS__)

TestSuite(tsan, .init = rb_test_enter, .fini = rb_test_leave);

static const json_t *expect_finding(const json_t *report, const char *kind) {
    const json_t *finding = rb_test_finding(report, kind);
    cr_assert_not_null(finding, "no %s in %s", kind, json_dumps(rb_test_at(report, "kinds"), 0));
    return finding;
}

/* "file:line", for the line of a subject that has this text. */
static const char *line_with(const char *subject, const char *text) {
    const char *source = rb_test_read(rb_test_source(rb_test_format(SUBJECTS "%s", subject)));
    const char *found = strstr(source, text);
    cr_assert_not_null(found);
    int line = 1;
    for (; source < found; source++)
        line += *source == '\n';
    return rb_test_format("%s:%d", subject, line);
}

static void expect_at(const json_t *finding, const char *line) {
    const char *location = rb_test_text(finding, "locations.0");
    cr_assert(g_str_has_suffix(location, line), "%s is not %s", location, line);
}

/* For programs whose verdict is not known beforehand. */
static const json_t *any_report(struct rb_test_process *process) {
    rb_test_finish(process);
    cr_assert_leq(process->status, 1, "%s", process->err);
    return rb_test_parse(process->out);
}

/* The lines of a race's two accesses, in order of size; 0 for another kind of finding. */
static long long race_lines(const json_t *finding) {
    if (strcmp(rb_test_text(finding, "kind"), "data-race") != 0)
        return 0;
    long long a = rb_test_number(finding, "parties.0.stack.0.line");
    long long b = rb_test_number(finding, "parties.1.stack.0.line");
    return MIN(a, b) * 10000 + MAX(a, b);
}

static bool has_race(const json_t *report, long long lines) {
    for (size_t i = 0; i < rb_test_length(report, "findings"); i++)
        if (race_lines(rb_test_at(report, rb_test_format("findings.%zu", i))) == lines)
            return true;
    return false;
}

struct subject {
    char path[1024];
};

static void free_subjects(struct criterion_test_params *parameters) {
    cr_free(parameters->params);
}

ParameterizedTestParameters(tsan, every_race_that_it_reports_is_ours_too) {
    glob_t paths;
    if (glob(RB_PROGRAMS "/pthread/*.c", 0, NULL, &paths) != 0)
        abort();
    struct subject *subjects = cr_calloc(paths.gl_pathc, sizeof *subjects);
    size_t count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        g_autofree char *source = NULL;
        if (!g_file_get_contents(paths.gl_pathv[i], &source, NULL, NULL) ||
            !strstr(source, "atomic_thread_fence"))
            g_strlcpy(subjects[count++].path, paths.gl_pathv[i], sizeof subjects->path);
    }
    globfree(&paths);
    return cr_make_param_array(struct subject, subjects, count, free_subjects);
}

ParameterizedTest(struct subject *subject, tsan, every_race_that_it_reports_is_ours_too) {
    const char *path = subject->path;
    const json_t *ours = any_report(START("run", "--json", "--jobs", "1", BUILD(path, "-O1")));
    const json_t *its = any_report(
        START("run", "--json", "--tsan", "--jobs", "1", "--seeds", "40", TSAN_BUILD(path)));
    for (size_t i = 0; i < rb_test_length(its, "findings"); i++) {
        const json_t *finding = rb_test_at(its, rb_test_format("findings.%zu", i));
        cr_assert(rb_test_flag(finding, "replayable"), "%s", path);
        cr_assert(!race_lines(finding) || has_race(ours, race_lines(finding)), "%s: %s", path,
                  rb_test_text(finding, "message"));
    }
    if (strstr(rb_test_read(path), "// expect: data-race"))
        rb_test_contains(rb_test_text(expect_finding(its, "data-race"), "message"),
                         "ThreadSanitizer");
    EXPLORE(0, "--seeds", "10", TSAN_BUILD(path, "-DFIXED"));
}

Test(tsan, it_does_not_model_fences_and_we_do) {
    const char *path = PTHREAD "fence_publish.c";
    REPORT(0, "run", "--jobs", "1", BUILD(path, "-O1", "-DFIXED"));
    expect_finding(EXPLORE(1, "--seeds", "20", TSAN_BUILD(path, "-DFIXED")), "data-race");
}

Test(tsan, it_forgets_old_accesses_and_we_do_not) {
    const char *ours = BUILD(SUBJECTS "crowded_word.c", "-O1");
    const char *its = TSAN_BUILD(SUBJECTS "crowded_word.c");
    expect_finding(REPORT(1, "run", "--seeds", "1", ours, "0"), "data-race");
    EXPLORE(0, "--seeds", "1", its, "0");
    expect_finding(EXPLORE(1, "--seeds", "1", its, "7"), "data-race");
}

Test(tsan, both_libraries_count_the_same_events) {
    const char *const paths[] = {PTHREAD "stolen_item.c", PTHREAD "evicted_entry.c",
                                 "tests/programs/primitives/c11_lazy_table.c"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        const json_t *ours = REPORT(0, "run", "--scheduler", "random", "--seeds", "10",
                                    BUILD(paths[i], "-O1", "-DFIXED"));
        const json_t *its =
            EXPLORE(0, "--scheduler", "random", "--seeds", "10", TSAN_BUILD(paths[i], "-DFIXED"));
        cr_assert_eq(rb_test_number(its, "events"), rb_test_number(ours, "events"), "%s", paths[i]);
    }
}

Test(tsan, its_trace_replays_and_is_explained) {
    const char *program = TSAN_BUILD(PTHREAD "unlocked_counter.c");
    const json_t *race = expect_finding(EXPLORE(1, "--seeds", "3", program), "data-race");
    cr_assert_str_eq(rb_test_text(race, "variable"), "hits");
    cr_assert_gt(rb_test_number(race, "parties.1.event"), 0);
    cr_assert_gt(rb_test_number(race, "parties.0.event"), rb_test_number(race, "parties.1.event"));

    const char *trace = rb_test_text(race, "trace");
    const json_t *again = expect_finding(REPORT(1, "replay", trace), "data-race");
    cr_assert_str_eq(rb_test_text(again, "key"), rb_test_text(race, "key"));
    rb_test_contains(rb_test_text(REPORT(0, "explain", trace), "cause.0.first"),
                     "unlocked_counter.c:13");
}

Test(tsan, a_cxx_program_is_judged_on_a_schedule_and_on_real_threads) {
    const char *faulty = TSAN_BUILD(CATALOGUE);
    const json_t *reports[] = {EXPLORE(1, "--seeds", "10", faulty),
                               ON_THREADS(1, "--seeds", "10", faulty)};
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        const json_t *race = expect_finding(reports[i], "data-race");
        cr_assert_eq(rb_test_length(reports[i], "findings"), 1);
        expect_at(race, line_with("catalogue.cpp", "// races"));
        rb_test_contains(rb_test_text(race, "object"), "heap block");
        rb_test_contains(rb_test_text(race, "output"), "newest: eeee");
        cr_assert_gt(rb_test_length(race, "parties.1.stack"), 1);
    }

    const char *fixed = TSAN_BUILD(CATALOGUE, "-DFIXED");
    EXPLORE(0, "--seeds", "30", fixed);
    ON_THREADS(0, "--seeds", "20", fixed);
}

Test(tsan, signals_jumps_and_c11_locks_get_no_false_report) {
    EXPLORE(0, "--seeds", "3", TSAN_BUILD("tests/programs/world/signal_thread.c", "-DFIXED"));
    ON_THREADS(0, "--seeds", "5",
               TSAN_BUILD("tests/programs/primitives/c11_lazy_table.c", "-DFIXED"));
}

Test(tsan, without_racebench_it_is_a_plain_tsan_program) {
    const char *program = TSAN_BUILD(LIBRARY, "-fPIC", "-shared", "-DLIBRARY");
    program = TSAN_BUILD(LIBRARY, program);
    const char *report =
        rb_test_expect(66, rb_test_start(WORDS("env", "TSAN_OPTIONS=symbolize=0", program)))->err;
    rb_test_contains(report, "WARNING: ThreadSanitizer: data race");
}

Test(tsan, a_shared_library_is_scheduled_or_named) {
    const char *library = TSAN_BUILD(LIBRARY, "-fPIC", "-shared", "-DLIBRARY");
    const json_t *report = EXPLORE(1, "--seeds", "3", TSAN_BUILD(LIBRARY, library));
    expect_at(expect_finding(report, "data-race"), line_with("library.c", "/* races */"));
    cr_assert_eq(rb_test_length(report, "warnings"), 0);

    library = BUILD(LIBRARY, "-fPIC", "-shared", "-DLIBRARY");
    report = EXPLORE(1, "--seeds", "3", TSAN_BUILD(LIBRARY, library));
    rb_test_contains(rb_test_warnings(report), "linked without --tsan");
}

Test(tsan, other_failures_keep_their_kind_and_their_line) {
    const char *program = TSAN_BUILD(SUBJECTS "endings.c");
    const char *const ways[][2] = {
        {"wild", "crash"}, {"hang", "timeout"}, {"twice", "double-free"}, {"misaligned", "crash"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const char *timeout = strcmp(ways[i][0], "hang") == 0 ? "500ms" : "10s";
        const json_t *report =
            EXPLORE(1, "--seeds", "1", "--timeout", timeout, program, ways[i][0]);
        expect_at(expect_finding(report, ways[i][1]),
                  line_with("endings.c", rb_test_format("/* %s */", ways[i][0])));
    }
    const json_t *status =
        expect_finding(EXPLORE(1, "--seeds", "1", program, "atexit"), "exit-status");
    rb_test_contains(rb_test_text(status, "message"), "status 7");
    rb_test_contains(RACEBENCH(3, "run", "--tsan", "--carrier", "fiber", program)->err,
                     "needs real threads");
}

Test(tsan, on_real_threads_its_lock_order_report_is_a_finding) {
    /* The two orders come one after the other, so that the deadlock itself cannot happen first. */
    const char *source = rb_test_write("inverted.c", "#include <pthread.h>\n"
                                                     "static pthread_mutex_t locks[2];\n"
                                                     "static void *both(void *first) {\n"
                                                     "    pthread_mutex_lock(&locks[first != 0]);\n"
                                                     "    pthread_mutex_lock(&locks[first == 0]);\n"
                                                     "    pthread_mutex_unlock(&locks[0]);\n"
                                                     "    pthread_mutex_unlock(&locks[1]);\n"
                                                     "    return 0;\n"
                                                     "}\n"
                                                     "int main(void) {\n"
                                                     "    pthread_t thread;\n"
                                                     "    both(locks);\n"
                                                     "    pthread_create(&thread, 0, both, 0);\n"
                                                     "    return pthread_join(thread, 0);\n"
                                                     "}\n");
    const json_t *report = ON_THREADS(1, "--seeds", "2", TSAN_BUILD(source));
    rb_test_contains(rb_test_text(expect_finding(report, "deadlock"), "message"),
                     "lock-order-inversion");
}

#if RB_HAVE_SCENARIOS

#define CONVERSION(variant) "ndarray_layout", "--variant", variant

static bool shows_the_conversion(const json_t *report) {
    for (size_t i = 0; i < rb_test_length(report, "findings"); i++) {
        const json_t *finding = rb_test_at(report, rb_test_format("findings.%zu", i));
        g_autofree char *parties = json_dumps(rb_test_at(finding, "parties"), 0);
        if (g_str_has_prefix(rb_test_text(finding, "message"), "ThreadSanitizer") &&
            strstr(parties, "rt_chunk_make_plain") && strstr(parties, "ndarray_layout/bug.c"))
            return true;
    }
    return false;
}

Test(tsan, it_reports_the_conversion_the_same_each_time) {
    const json_t *first = REPORT(1, "scenario", CONVERSION("bug"), "--tsan", "--seeds", "20");
    const json_t *second = REPORT(1, "scenario", CONVERSION("bug"), "--tsan", "--seeds", "20");
    cr_assert(shows_the_conversion(first));
    cr_assert_str_eq(rb_test_text(first, "digest"), rb_test_text(second, "digest"));
    cr_assert(json_equal(rb_test_at(first, "findings"), rb_test_at(second, "findings")));
    REPORT(0, "scenario", CONVERSION("fixed"), "--tsan", "--seeds", "20");
}

Test(tsan, it_follows_an_ordinary_trace_or_says_that_it_cannot) {
    const json_t *report = REPORT(1, "scenario", CONVERSION("bug"), "--seeds", "20");
    const char *trace = rb_test_text(expect_finding(report, "wrong-result"), "trace");
    expect_finding(REPORT(1, "replay", "--tsan", trace), "wrong-result");
    const char *race = rb_test_text(expect_finding(report, "data-race"), "trace");
    cr_assert(shows_the_conversion(REPORT(1, "replay", "--tsan", race)));

    const char *other = rb_test_format("%s/ndarray_layout/fixed.tsan", RB_SCENARIOS);
    rb_test_contains(RACEBENCH(3, "replay", "--tsan", "--program", other, trace)->err, "diverged");
}

/* The command holds each variant to its expect_tsan, and a fixed one to no finding at all. */
Test(tsan, every_variant_meets_its_expectation_on_a_schedule) {
    REPORT(0, "scenario", "all", "--tsan", "--jobs", "1", "--seeds", "10");
}

Test(tsan, every_fixed_variant_is_clean_on_real_threads) {
    REPORT(0, "scenario", "all", "--variant", "fixed", "--tsan", "--scheduler", "threads", "--jobs",
           "1", "--seeds", "10");
}

/* A team's member and its leader meet on a lock of libomp's in about one run of five. */
Test(tsan, the_openmp_librarys_own_locks_are_no_race) {
    REPORT(0, "scenario", "openmp_workspace", "--variant", "fixed", "--tsan", "--scheduler",
           "threads", "--jobs", "2", "--seeds", "60");
}

#endif
