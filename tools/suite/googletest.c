#include "tools/suite/framework.h"

static const char *name_in(const json_t *object) {
    const char *name = json_string_value(json_object_get(object, "name"));
    return name != NULL ? name : "";
}

static bool read_list(const struct rb_listing *listing, GPtrArray *cases) {
    g_autoptr(json_t) json = listing->file != NULL ? json_loads(listing->file, 0, NULL) : NULL;
    const json_t *suites = json_object_get(json, "testsuites");
    for (size_t i = 0; i < json_array_size(suites); i++) {
        const json_t *suite = json_array_get(suites, i),
                     *tests = json_object_get(suite, "testsuite");
        for (size_t j = 0; j < json_array_size(tests); j++) {
            g_autofree char *name =
                g_strconcat(name_in(suite), ".", name_in(json_array_get(tests, j)), NULL);
            bool is_disabled = g_regex_match_simple("(^|[./])DISABLED_", name, 0, 0);
            rb_add_case(cases, name, is_disabled ? "it is disabled" : NULL);
        }
    }
    return suites != NULL;
}

/* A filter has no escapes, so a wildcard stands for each of its own characters. */
static void select_case(const GPtrArray *cases, guint index, GStrvBuilder *arguments) {
    g_autofree char *pattern =
        g_strdelimit(g_strdup(((const struct rb_case *)cases->pdata[index])->name), ":-*", '?');
    g_autofree char *option = g_strconcat(rb_googletest.selector, pattern, NULL);
    g_strv_builder_add(arguments, option);
}

const struct rb_framework rb_googletest = {
    .name = "GoogleTest",
    .marks = {"GTEST_SHARD_STATUS_FILE", "libgtest.so"},
    .list = {"--gtest_list_tests", "--gtest_output=json:"},
    .read_list = read_list,
    .selector = "--gtest_filter=",
    .select = select_case,
    /* It would catch one far from where it was thrown, and name no line. */
    .setting = "GTEST_CATCH_EXCEPTIONS=0",
    .skip_pattern = "^\\[  SKIPPED \\]",
};
