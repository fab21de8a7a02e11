#include "tools/suite/ctest.h"

#include "replay/base/spawn.h"
#include "replay/trace/kind.h"

#include <string.h>

static const json_t *property(const json_t *entry, const char *name) {
    const json_t *properties = json_object_get(entry, "properties");
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *each = json_array_get(properties, i);
        if (g_strcmp0(json_string_value(json_object_get(each, "name")), name) == 0)
            return json_object_get(each, "value");
    }
    return NULL;
}

/* NULL unless it is an array with a string in it. */
static char **words_of(const json_t *array) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; json_is_string(json_array_get(array, i)); i++)
        g_strv_builder_add(words, json_string_value(json_array_get(array, i)));
    return json_is_string(json_array_get(array, 0)) ? g_strv_builder_end(words) : NULL;
}

/* The value after one operation of ENVIRONMENT_MODIFICATION, or NULL for none. */
static char *modified(const char *operation, const char *operand, const char *value,
                      const char *original) {
    if (strcmp(operation, "reset") == 0)
        return g_strdup(original);
    if (strcmp(operation, "unset") == 0)
        return NULL;
    if (strcmp(operation, "set") == 0 || value == NULL || *value == '\0')
        return g_strdup(operand);
    const char *separator = g_str_has_prefix(operation, "path_list")    ? ":"
                            : g_str_has_prefix(operation, "cmake_list") ? ";"
                                                                        : "";
    return g_str_has_suffix(operation, "_append") ? g_strconcat(value, separator, operand, NULL)
                                                  : g_strconcat(operand, separator, value, NULL);
}

static void set_environment(struct rb_program *program, const json_t *entry) {
    program->environment = words_of(property(entry, "ENVIRONMENT"));
    g_auto(GStrv) original = rb_program_own_environment(program);
    g_auto(GStrv) changes = words_of(property(entry, "ENVIRONMENT_MODIFICATION"));
    for (char **change = changes; change != NULL && *change != NULL; change++) {
        g_auto(GStrv) parts = g_regex_split_simple("(?s)^([^=]+)=(\\w+):(.*)", *change, 0, 0);
        if (g_strv_length(parts) < 4)
            continue;
        const char *name = parts[1];
        g_auto(GStrv) current = rb_program_own_environment(program);
        g_autofree char *value = modified(parts[2], parts[3], g_environ_getenv(current, name),
                                          g_environ_getenv(original, name));
        g_autofree char *setting = g_strconcat(name, value != NULL ? "=" : NULL, value, NULL);
        rb_program_add_setting(program, setting);
    }
}

static struct rb_program *program_of(const json_t *entry, const char *folder) {
    const char *directory = json_string_value(property(entry, "WORKING_DIRECTORY"));
    struct rb_program *program = g_new0(struct rb_program, 1);
    program->directory = g_canonicalize_filename(directory != NULL ? directory : ".", folder);
    program->argv = words_of(json_object_get(entry, "command"));
    if (program->argv == NULL)
        program->argv = g_strdupv((char *[]){program->directory, NULL});
    g_autofree char *given = program->argv[0];
    program->argv[0] = g_canonicalize_filename(given, program->directory);
    set_environment(program, entry);
    return program;
}

/* racebench_add_test makes a test of the form "racebench COMMAND OPTIONS -- PROGRAM ARGUMENTS". */
static void unwrap(struct rb_test *test) {
    char **argv = test->program->argv;
    if (!g_str_has_suffix(argv[0], "/racebench"))
        return;
    char **rest = argv;
    while (*rest != NULL && strcmp(*rest++, "--") != 0)
        continue;
    if (*rest == NULL || !g_path_is_absolute(*rest) ||
        g_strv_contains((const char *const *)argv, "--near")) {
        test->skipped = g_strdup("it runs racebench itself");
        return;
    }
    test->program->argv = g_strdupv(rest);
    g_strfreev(argv);
}

static void read_verdict_rules(struct rb_test *test, const json_t *entry) {
    test->skip_status = (int)json_integer_value(property(entry, "SKIP_RETURN_CODE"));
    g_auto(GStrv) skips = words_of(property(entry, "SKIP_REGULAR_EXPRESSION"));
    g_autofree char *any_skip = skips != NULL ? g_strjoinv("|", skips) : NULL;
    test->skip_output = any_skip != NULL ? g_regex_new(any_skip, G_REGEX_DOTALL, 0, NULL) : NULL;
    if (json_is_true(property(entry, "WILL_FAIL"))) {
        test->ignored = RB_KIND_BIT(RB_EXIT_STATUS) | RB_KIND_BIT(RB_ASSERTION);
        test->caveat = "ctest expects the test to fail, and racebench does not check that it does";
    } else if (property(entry, "PASS_REGULAR_EXPRESSION") != NULL) {
        test->ignored = RB_KIND_BIT(RB_EXIT_STATUS);
        test->caveat = "ctest judges the test by its output, and racebench does not";
    } else if (property(entry, "FAIL_REGULAR_EXPRESSION") != NULL) {
        test->caveat = "ctest judges the test by its output, and racebench does not";
    }
}

static void read_entry(const json_t *entry, const char *folder, GPtrArray *tests,
                       struct rb_fixtures *fixtures) {
    const char *name = json_string_value(json_object_get(entry, "name"));
    struct rb_test *test = rb_test_new(name != NULL ? name : "", program_of(entry, folder));
    test->fixtures = words_of(property(entry, "FIXTURES_REQUIRED"));
    if (json_is_true(property(entry, "DISABLED")))
        test->skipped = g_strdup("it is disabled");
    else if (!rb_json_has(entry, "command"))
        test->error = g_strdup("ctest finds no program for it; build it, and name a configuration "
                               "in CMAKE_CONFIG_TYPE if the folder has several");
    char **sets_up = words_of(property(entry, "FIXTURES_SETUP"));
    char **cleans = words_of(property(entry, "FIXTURES_CLEANUP"));
    if (sets_up != NULL || cleans != NULL) {
        rb_fixtures_add(fixtures, test, sets_up, cleans);
        return;
    }
    unwrap(test);
    read_verdict_rules(test, entry);
    g_ptr_array_add(tests, test);
}

bool rb_read_ctest(const char *folder, GPtrArray *tests, struct rb_fixtures *fixtures,
                   GError **error) {
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *index = g_build_filename(absolute, "CTestTestfile.cmake", NULL);
    if (!g_file_test(index, G_FILE_TEST_EXISTS))
        return rb_fail(error, RB_STATUS_BAD_INPUT,
                       "%s has no CTestTestfile.cmake; name a program, or a folder that CMake has "
                       "built with testing enabled",
                       folder);
    int status = 0;
    /* cmake/Cases.cmake looks for it. */
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "RACEBENCH_LISTS_TESTS", "1", TRUE);
    struct rb_spawn spawn = {.argv = (const char *[]){"ctest", "--show-only=json-v1", NULL},
                             .directory = absolute,
                             .environment = environment};
    g_autofree char *output = rb_spawn_capture(&spawn, &status, error);
    if (output == NULL)
        return false;
    /* The project's own scripts may print before it and after it. */
    const char *start = g_str_has_prefix(output, "{\n") ? output : strstr(output, "\n{\n");
    g_autoptr(json_t) json = start != NULL ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const json_t *entries = json_object_get(json, "tests");
    if (status != 0 || entries == NULL) {
        g_autofree char *ending = rb_describe_failure(status, output);
        return rb_fail(error, RB_STATUS_UNABLE, "cannot list the tests of %s: ctest %s", folder,
                       ending);
    }
    for (size_t i = 0; i < json_array_size(entries); i++)
        read_entry(json_array_get(entries, i), absolute, tests, fixtures);
    return true;
}
