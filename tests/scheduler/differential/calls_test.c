/* Seeded sequences of calls must give the same results and errno under racebench as natively.
 * subjects/calls/calls.h says how they are made, and how to add a family. */
#include "tests/support/support.h"

#include <criterion/parameterized.h>
#include <glob.h>

enum { SEEDS = 40, FEWEST_CALLS_OF_A_SEED = 20 };

TestSuite(calls, .init = rb_test_enter, .fini = rb_test_leave);

struct family {
    char name[64];
};

/* A transcript has a paragraph for each seed, and in it a line for each call. */
static GStrv paragraphs_of(const char *path) {
    return g_strsplit(rb_test_read(path), "\n\n", -1);
}

/* Only a seed's first difference counts, since the rest may follow from it. */
static bool expect_same_calls(const char *what, int seed, const char *native, const char *ours) {
    g_auto(GStrv) expected = g_strsplit(native, "\n", -1);
    g_auto(GStrv) actual = g_strsplit(ours, "\n", -1);
    size_t same = 0;
    while (expected[same] && actual[same] && strcmp(expected[same], actual[same]) == 0)
        same++;
    cr_assert_geq(g_strv_length(expected), FEWEST_CALLS_OF_A_SEED, "%s makes few calls", what);
    bool differs = expected[same] || actual[same];
    cr_expect(!differs, "%s, seed %d, call %zu:\n  natively:  %s\n  racebench: %s", what, seed,
              same + 1, expected[same] ? expected[same] : "nothing",
              actual[same] ? actual[same] : "nothing");
    return !differs;
}

/* Each schedule writes the transcript anew, so that of the second shows what the first has left. */
static void compare(const char *family, const char *option, const char *value, const char *first) {
    const char *what = rb_test_format("%s with %s %s", family, option, value);
    struct rb_test_process *run = rb_test_finish(
        START("run", "--jobs", "1", "--first-seed", first, "--seeds", "2", option, value,
              RB_EXPLORED, family, rb_test_format("%d", SEEDS), "explored.txt"));
    cr_expect_eq(run->status, 0, "%s:\n%.2000s\n%.2000s", what, run->err, run->out);

    g_auto(GStrv) native = paragraphs_of("native.txt");
    g_auto(GStrv) ours = paragraphs_of("explored.txt");
    cr_assert_eq(g_strv_length(native), SEEDS + 1);
    bool same = run->status == 0;
    for (int i = 0; i < SEEDS && ours[i]; i++)
        same &= expect_same_calls(what, i + 1, native[i], ours[i]);
    cr_assert(same && g_strv_length(ours) == SEEDS + 1, "%s differs from Linux", what);
}

static void free_families(struct criterion_test_params *parameters) {
    cr_free(parameters->params);
}

ParameterizedTestParameters(calls, give_the_results_that_they_give_natively) {
    glob_t paths;
    if (glob(RB_FAMILIES "/*.c", 0, NULL, &paths) != 0)
        abort();
    size_t count = paths.gl_pathc;
    struct family *families = cr_calloc(count, sizeof *families);
    for (size_t i = 0; i < count; i++)
        sscanf(strrchr(paths.gl_pathv[i], '/'), "/%63[^.]", families[i].name);
    globfree(&paths);
    return cr_make_param_array(struct family, families, count, free_families);
}

ParameterizedTest(struct family *family, calls, give_the_results_that_they_give_natively) {
    rb_test_expect(0, rb_test_start(WORDS(RB_NATIVE, family->name, rb_test_format("%d", SEEDS),
                                          "native.txt")));
    compare(family->name, "--isolation", "restore", "1");
    compare(family->name, "--isolation", "fork", "3");
    compare(family->name, "--carrier", "baton", "5");
}
