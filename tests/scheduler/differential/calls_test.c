/* Seeded sequences of calls must give the same results and errno under racebench as natively.
 * subjects/calls/calls.h says how they are made, and how to add a family. */
#include "tests/support/support.h"

#include <criterion/parameterized.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEEDS_OF_A_RUN = 40, FEWEST_CALLS_OF_A_SEED = 10 };

TestSuite(calls, .init = rb_test_enter, .fini = rb_test_leave);

struct family {
    char name[64];
};

/* A transcript has a paragraph for each seed, and in it a line for each call. */
static GStrv paragraphs_of(const char *path) {
    return g_strsplit(rb_test_read(path), "\n\n", -1);
}

/* Only a seed's first difference counts, since the rest may follow from it. */
static void expect_same_calls(const char *what, int seed, const char *native, const char *ours) {
    g_auto(GStrv) expected = g_strsplit(native, "\n", -1);
    g_auto(GStrv) actual = g_strsplit(ours, "\n", -1);
    size_t same = 0;
    while (expected[same] && actual[same] && strcmp(expected[same], actual[same]) == 0)
        same++;
    cr_assert_geq(g_strv_length(expected), FEWEST_CALLS_OF_A_SEED, "%s makes few calls", what);
    cr_expect(!expected[same] && !actual[same],
              "%s, seed %d, call %zu:\n  natively:  %s\n  racebench: %s", what, seed, same + 1,
              expected[same] ? expected[same] : "nothing", actual[same] ? actual[same] : "nothing");
}

/* What the family of files works on. */
static void plant_trees(void) {
    for (int i = 0; i < SEEDS_OF_A_RUN; i++) {
        const char *tree = rb_test_format("tree%d", i);
        for (const char *const *folder = WORDS("full/deep", "empty"); *folder; folder++)
            cr_assert_eq(g_mkdir_with_parents(rb_test_format("%s/%s", tree, *folder), 0700), 0);
        for (const char *const *file = WORDS("old", "full/old", "full/deep/old"); *file; file++)
            rb_test_write(rb_test_format("%s/%s", tree, *file), *file);
        for (const char *const *link = WORDS("old", "link", "new", "dangling", "full", "way");
             *link; link += 2)
            cr_assert_eq(symlink(link[0], rb_test_format("%s/%s", tree, link[1])), 0);
    }
}

/* Each schedule writes the transcript anew, so that of a second shows what the first has left. The
 * native run comes last, and so would show any change to the real files. Only the transcript is
 * written past the private view, through /proc. */
static void compare(const char *family, int first_seed, const char *option, const char *value) {
    const char *what = rb_test_format("%s with %s %s", family, option, value);
    const char *first = rb_test_format("%d", first_seed);
    const char *last = rb_test_format("%d", first_seed + SEEDS_OF_A_RUN - 1);
    cr_assert(mkdir(first, 0700) == 0 && chdir(first) == 0);
    if (strcmp(family, "file") == 0)
        plant_trees();
    g_autofree char *here = g_get_current_dir();
    const char *schedules = strcmp(value, "restore") == 0 ? "2" : "1";
    struct rb_test_process *run =
        rb_test_finish(START("run", "--private", "--jobs", "1", "--first-seed", first, "--seeds",
                             schedules, option, value, RB_EXPLORED, family, first, last,
                             rb_test_format("/proc/self/root%s/explored.txt", here)));
    cr_expect_eq(run->status, 0, "%s:\n%.2000s\n%.2000s", what, run->err, run->out);
    rb_test_expect(0, rb_test_start(WORDS(RB_NATIVE, family, first, last, "native.txt")));

    g_auto(GStrv) native = paragraphs_of("native.txt");
    g_auto(GStrv) ours = paragraphs_of("explored.txt");
    cr_assert_eq(g_strv_length(native), SEEDS_OF_A_RUN + 1);
    for (int i = 0; i < SEEDS_OF_A_RUN && ours[i]; i++)
        expect_same_calls(what, first_seed + i, native[i], ours[i]);
    cr_expect_eq(g_strv_length(ours), g_strv_length(native), "%s stops early", what);
    cr_assert_eq(chdir(".."), 0);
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
    compare(family->name, 1, "--isolation", "restore");
    compare(family->name, 1 + SEEDS_OF_A_RUN, "--isolation", "fork");
    compare(family->name, 1 + 2 * SEEDS_OF_A_RUN, "--carrier", "baton");
}
