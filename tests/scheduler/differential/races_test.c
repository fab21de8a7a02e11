/* Racy uses of libc and libstdc++, under racebench and under clang's plain ThreadSanitizer.
 * subjects/uses/pairs.hpp says how each use gets its rival. */
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>

#define USES "tests/scheduler/differential/subjects/uses/"
/* Optimised or with full debug data, the catalogues would take several times as long to build. */
#define FLAGS "-std=c++17", "-O0", "-g1", "-w"
#define RUN "run", "--jobs", "1"

enum { SEEDS = 4 };

TestSuite(races, .init = rb_test_enter, .fini = rb_test_leave);

/* ---- ThreadSanitizer ---- */

static struct rb_test_process *start_tsan_build(const char *source) {
    /* Through env, a missing compiler is an exit status. */
    return rb_test_start(WORDS("env", "clang++", "-fsanitize=thread", FLAGS, "-I",
                               rb_test_source("scheduler/include"), "-o", "tsan", source));
}

static bool tsan_can_run(void) {
    /* Its older versions cannot live with all that newer kernels randomise. */
    personality(ADDR_NO_RANDOMIZE);
    const char *empty = rb_test_write("empty.cpp", "int main() {}\n");
    return rb_test_finish(start_tsan_build(empty))->status == 0 &&
           rb_test_finish(rb_test_start(WORDS("./tsan")))->status == 0;
}

/* A piece for each pair: the line that announces it, and what ThreadSanitizer then said. */
static GStrv pairs_under_tsan(const char *seed) {
    g_setenv("TSAN_OPTIONS",
             "exitcode=0 symbolize=0 suppress_equal_stacks=0 suppress_equal_addresses=0", true);
    const char *log = rb_test_expect(0, rb_test_start(WORDS("./tsan", "racy", seed)))->err;
    cr_assert(g_str_has_prefix(log, "pair "), "%.2000s", log);
    return g_strsplit(log + strlen("pair "), "\npair ", -1);
}

/* ---- racebench ---- */

/* A run would confirm and shrink each of a hundred races. A replay only lists them. */
static const json_t *all_races(const char *program, const char *seed) {
    RACEBENCH(0, RUN, "--ignore", "data-race", "--seed", "1", "--save", "trace.json", program,
              "racy", seed);
    json_t *trace = json_load_file("trace.json", 0, NULL);
    json_array_clear(json_object_get(json_object_get(trace, "settings"), "ignore"));
    cr_assert_eq(json_dump_file(trace, "trace.json", 0), 0);
    json_decref(trace);
    return rb_test_at(REPORT(1, "replay", "trace.json"), "findings");
}

static bool has_race_of(const json_t *races, size_t pair) {
    /* After the main thread, each pair has two. */
    for (size_t i = 0; i < json_array_size(races); i++)
        if ((size_t)(rb_test_number(json_array_get(races, i), "parties.0.thread") - 1) / 2 == pair)
            return true;
    return false;
}

/* Pairs that race at the same places share one finding, so a pair without one gets a run alone. */
static bool races_alone(const char *program, const char *seed, size_t pair) {
    const json_t *report = REPORT(0, "run", "--ignore", "data-race", "--seeds", "1", program,
                                  "racy", seed, rb_test_format("%zu", pair));
    return rb_test_length(report, "ignored") > 0;
}

/* ---- The comparison ---- */

static void compare(const char *program, const char *seed) {
    g_auto(GStrv) pairs = pairs_under_tsan(seed);
    const json_t *races = all_races(program, seed);
    size_t count = g_strv_length(pairs), racy = 0;
    for (size_t i = 0; i < count; i++) {
        if (!strstr(pairs[i], "ThreadSanitizer: data race"))
            continue;
        racy++;
        cr_expect(has_race_of(races, i) || races_alone(program, seed, i),
                  "only ThreadSanitizer reports seed %s, pair %.*s", seed,
                  (int)strcspn(pairs[i], "\n"), pairs[i]);
    }
    cr_log_info("seed %s: ThreadSanitizer reports %zu of %zu pairs", seed, racy, count);
    cr_expect_gt(racy, count / 4, "ThreadSanitizer reports only %zu of %zu pairs", racy, count);
}

static void check_catalogue(const char *name) {
    const char *source = rb_test_source(rb_test_format(USES "%s.cpp", name));
    struct rb_test_process *tsan_build = tsan_can_run() ? start_tsan_build(source) : NULL;
    const char *program = BUILD(source, FLAGS);
    for (int seed = 1; seed <= SEEDS; seed++)
        RACEBENCH(0, RUN, "--seeds", "1", program, "ordered", rb_test_format("%d", seed));

    if (!tsan_build) {
        fprintf(stderr, "SKIPPED the racy uses of %s: clang's ThreadSanitizer cannot run here\n",
                name);
        cr_skip_test("no ThreadSanitizer");
    }
    rb_test_expect(0, tsan_build);
    for (int seed = 1; seed <= SEEDS; seed++)
        compare(program, rb_test_format("%d", seed));
}

Test(races, uses_of_libc_race_whenever_tsan_says_so_and_never_when_ordered) {
    check_catalogue("libc");
}

Test(races, uses_of_libstdcxx_race_whenever_tsan_says_so_and_never_when_ordered) {
    check_catalogue("libstdcxx");
}
