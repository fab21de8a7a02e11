#include "tools/suite/plan.h"

#include "tools/suite/ctest.h"
#include "tools/suite/framework.h"
#include "tools/suite/wrapper.h"

#include <fnmatch.h>
#include <string.h>

/* What is known of one executable. ctest may have a thousand tests of it. */
struct executable {
    const struct rb_framework *framework; /* or NULL */
    GHashTable *case_names;               /* NULL until they are needed */
};

struct planner {
    const struct rb_selection *selection;
    bool is_from_ctest;
    GPtrArray *tests;
    GHashTable *executables; /* by path */
    GHashTable *name_counts;
};

static void free_executable(void *data) {
    g_clear_pointer(&((struct executable *)data)->case_names, g_hash_table_unref);
    g_free(data);
}

static struct executable *executable_at(struct planner *planner, const char *path) {
    struct executable *executable = g_hash_table_lookup(planner->executables, path);
    if (executable == NULL) {
        executable = g_new0(struct executable, 1);
        executable->framework = rb_framework_of(path);
        g_hash_table_insert(planner->executables, g_strdup(path), executable);
    }
    return executable;
}

/* A name is also taken as it is, so that one with brackets or stars needs no escapes. */
static bool matches_any(const GPtrArray *patterns, const char *name) {
    for (guint i = 0; i < patterns->len; i++)
        if (strcmp(patterns->pdata[i], name) == 0 || fnmatch(patterns->pdata[i], name, 0) == 0)
            return true;
    return false;
}

/* Takes over `test`, which `whole` or `part` of its name may select too. */
static void add_test(struct planner *planner, struct rb_test *test, const char *whole,
                     const char *part) {
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(planner->name_counts, test->name)) + 1;
    g_hash_table_insert(planner->name_counts, g_strdup(test->name), GUINT_TO_POINTER(count));
    g_autofree char *plain = test->name;
    test->name = count > 1 ? g_strdup_printf("%s #%u", plain, count) : g_strdup(plain);
    const char *names[] = {test->name, whole, part};
    bool is_wanted = planner->selection->wanted->len == 0, is_unwanted = false;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && names[i] != NULL; i++) {
        is_wanted |= matches_any(planner->selection->wanted, names[i]);
        is_unwanted |= matches_any(planner->selection->unwanted, names[i]);
    }
    if (is_wanted && !is_unwanted)
        g_ptr_array_add(planner->tests, test);
    else
        rb_test_free(test);
}

static void take_rules(struct rb_test *test, const struct rb_framework *framework) {
    if (framework->setting != NULL)
        rb_program_add_setting(test->program, framework->setting);
    if (test->skip_status == 0)
        test->skip_status = framework->skip_status;
    if (test->skip_output == NULL && framework->skip_pattern != NULL)
        test->skip_output = g_regex_new(framework->skip_pattern, G_REGEX_MULTILINE, 0, NULL);
}

static GHashTable *all_case_names(const struct rb_framework *framework,
                                  const struct rb_program *program, const char *path) {
    struct rb_program bare = *program;
    bare.argv = (char *[]){(char *)path, NULL};
    g_autoptr(GPtrArray) cases = rb_list_cases(framework, &bare, NULL);
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; cases != NULL && i < cases->len; i++)
        g_hash_table_add(names, g_strdup(((const struct rb_case *)cases->pdata[i])->name));
    return names;
}

/* Whether its arguments name one case already, as those of gtest_discover_tests and its kin do. */
static bool names_one_case(struct executable *executable, const struct rb_program *program,
                           const char *path) {
    for (char **word = program->argv + 1; *word != NULL; word++) {
        g_autofree char *name = rb_selected_name(executable->framework, *word);
        if (name != NULL && executable->case_names == NULL)
            executable->case_names = all_case_names(executable->framework, program, path);
        if (name != NULL && g_hash_table_contains(executable->case_names, name))
            return true;
    }
    return false;
}

/* Whether the word is a bare name or pattern, as far as that shows without knowing each option. */
static bool is_bare_selector(const struct rb_framework *framework, char *const *word) {
    return *framework->selector == '\0' && **word != '-' && *word[-1] != '-';
}

/* The arguments of the program that was built for racebench, after any launcher's. */
static char **arguments_of(const struct rb_program *program, const char *subject) {
    char **word = program->argv;
    while (*word++ != subject)
        continue;
    return word;
}

static void add_case(struct planner *planner, const struct rb_test *whole, const char *subject,
                     const struct rb_framework *framework, const GPtrArray *cases, guint index) {
    const struct rb_case *each = cases->pdata[index];
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    char **arguments = arguments_of(whole->program, subject);
    for (char **word = whole->program->argv; *word != NULL; word++)
        if (word < arguments || !is_bare_selector(framework, word))
            g_strv_builder_add(words, *word);
    framework->select(cases, index, words);

    struct rb_test *test = rb_test_copy(whole);
    g_strfreev(test->program->argv);
    test->program->argv = g_strv_builder_end(words);
    g_autofree char *part = g_utf8_make_valid(each->name, -1);
    g_free(test->name);
    test->name =
        planner->is_from_ctest ? g_strconcat(whole->name, "/", part, NULL) : g_strdup(part);
    test->skipped = g_strdup(each->skipped);
    take_rules(test, framework);
    add_test(planner, test, planner->is_from_ctest ? whole->name : part, part);
}

static bool has_bare_selector(const struct rb_framework *framework, char **arguments) {
    for (; *arguments != NULL; arguments++)
        if (is_bare_selector(framework, arguments))
            return true;
    return false;
}

/* What has nothing to do with racebench, such as a check of formatting, is not run at all. */
static void examine_wrapper(struct rb_test *test, bool names_subject) {
    g_autoptr(GError) refusal = NULL;
    RB_OWNED(rb_program)
    script =
        names_subject ? NULL : rb_program_find((const char *const *)test->program->argv, &refusal);
    if (refusal == NULL)
        test->skipped = rb_try_wrapper(test->program);
    else if (refusal->code == RB_STATUS_BAD_INPUT)
        test->error = g_strdup(refusal->message);
    else
        test->skipped = g_strdup(refusal->message);
    if (test->caveat == NULL)
        test->caveat =
            "the test's command is a wrapper, and only the program that it starts is judged";
}

/* Adds its cases and returns true, unless it is to stay one test. */
static bool split(struct planner *planner, struct rb_test *test) {
    const struct rb_program *program = test->program;
    const char *subject =
        rb_command_subject((const char *const *)program->argv, program->directory);
    bool is_wrapped = subject != program->argv[0];
    if (is_wrapped)
        examine_wrapper(test, subject != NULL);
    if (subject == NULL || test->skipped != NULL || test->error != NULL)
        return false;
    g_autofree char *path = g_canonicalize_filename(subject, program->directory);
    struct executable *executable = executable_at(planner, path);
    const struct rb_framework *framework = executable->framework;
    if (framework == NULL || test->ignored != 0)
        return false;
    if (planner->is_from_ctest && names_one_case(executable, program, path)) {
        take_rules(test, framework);
        return false;
    }
    if (framework->lists_all && has_bare_selector(framework, arguments_of(program, subject)))
        return false;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) cases = rb_list_cases(framework, program, &error);
    test->error = error != NULL && !is_wrapped ? g_strdup(error->message) : NULL;
    for (guint i = 0; cases != NULL && i < cases->len; i++)
        add_case(planner, test, subject, framework, cases, i);
    return cases != NULL && cases->len > 0;
}

static bool find_commands(const char *const *command, struct planner *planner, GPtrArray *commands,
                          struct rb_fixtures *fixtures, GError **error) {
    planner->is_from_ctest = g_file_test(command[0], G_FILE_TEST_IS_DIR);
    if (planner->is_from_ctest)
        return rb_read_ctest(command[0], commands, fixtures, error);
    struct rb_program *program = rb_program_find(command, error);
    g_autofree char *name = g_path_get_basename(command[0]);
    if (program != NULL)
        g_ptr_array_add(commands, rb_test_new(name, program));
    return program != NULL;
}

struct rb_suite_plan *rb_plan_suite(const char *const *command,
                                    const struct rb_selection *selection, GError **error) {
    RB_OWNED(rb_suite_plan)
    plan = g_memdup2(&(struct rb_suite_plan){rb_tests_new(), rb_fixtures_new()}, sizeof *plan);
    g_autoptr(GHashTable) executables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_executable);
    g_autoptr(GHashTable) name_counts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct planner planner = {selection, .tests = plan->tests, .executables = executables,
                              .name_counts = name_counts};
    g_autoptr(GPtrArray) commands = rb_tests_new();
    if (!find_commands(command, &planner, commands, plan->fixtures, error))
        return NULL;
    for (guint i = 0; i < commands->len; i++) {
        struct rb_test *test = commands->pdata[i];
        if (planner.is_from_ctest && matches_any(selection->unwanted, test->name))
            continue;
        if (test->skipped != NULL || test->error != NULL || !split(&planner, test))
            add_test(&planner, g_steal_pointer(&commands->pdata[i]), NULL, NULL);
    }
    if (plan->tests->len > 0)
        return g_steal_pointer(&plan);
    if (commands->len == 0)
        rb_fail(error, RB_STATUS_UNABLE,
                "ctest has no tests in %s; turn them on in its CMake options", command[0]);
    else
        rb_fail(error, RB_STATUS_BAD_INPUT,
                "--filter and --exclude leave no test of %s; --list shows their names", command[0]);
    return NULL;
}

void rb_suite_plan_free(struct rb_suite_plan *plan) {
    if (plan == NULL)
        return;
    g_ptr_array_unref(plan->tests);
    rb_fixtures_free(plan->fixtures);
    g_free(plan);
}
