#include "tools/suite/framework.h"

#include "replay/base/scratch.h"
#include "replay/base/spawn.h"

#include <string.h>
#include <sys/wait.h>

enum { LISTING_MILLISECONDS = 60000 };

static const struct rb_framework *const frameworks[] = {
    &rb_googletest, &rb_catch2_v2, &rb_catch2_v3, &rb_doctest,
    &rb_criterion,  &rb_acutest,   &rb_tinytest,  &rb_libuv_runner,
};

static void free_case(void *data) {
    g_free(((struct rb_case *)data)->name);
    g_free(data);
}

struct rb_case *rb_add_case(GPtrArray *cases, const char *name, const char *skipped) {
    struct rb_case *added = g_new(struct rb_case, 1);
    *added = (struct rb_case){g_strdup(name), skipped, .is_marked = false};
    g_ptr_array_add(cases, added);
    return added;
}

static bool has_mark(GMappedFile *file, const char *mark) {
    return mark != NULL && memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                                  mark, strlen(mark)) != NULL;
}

const struct rb_framework *rb_framework_of(const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(frameworks) && file != NULL; i++)
        if (has_mark(file, frameworks[i]->marks[0]) || has_mark(file, frameworks[i]->marks[1]))
            return frameworks[i];
    return NULL;
}

static char **listing_command(const struct rb_framework *framework,
                              const struct rb_program *program, const char *path) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)program->argv);
    for (size_t i = 0; i < G_N_ELEMENTS(framework->list) && framework->list[i] != NULL; i++) {
        const char *option = framework->list[i];
        bool takes_path = g_str_has_suffix(option, "=") || g_str_has_suffix(option, ":");
        g_autofree char *word = g_strconcat(option, takes_path ? path : NULL, NULL);
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

GPtrArray *rb_list_cases(const struct rb_framework *framework, const struct rb_program *program,
                         GError **error) {
    RB_OWNED(rb_scratch) scratch = rb_scratch_new(error);
    if (scratch == NULL)
        return NULL;
    const char *path = rb_scratch_path(scratch, "cases.list");
    g_auto(GStrv) argv = listing_command(framework, program, path);
    g_auto(GStrv) environment = rb_program_own_environment(program);
    struct rb_spawn spawn = {.argv = (const char *const *)argv,
                             .directory = program->directory,
                             .environment = environment,
                             .most_milliseconds = LISTING_MILLISECONDS};
    int status = 0;
    g_autofree char *output = rb_spawn_capture(&spawn, &status, error);
    if (output == NULL)
        return NULL;
    g_autofree char *file = NULL;
    g_file_get_contents(path, &file, NULL, NULL);
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(free_case);
    /* Some exit with the number of their cases, so the status says little where there are any. */
    if (framework->read_list(&(struct rb_listing){output, file}, cases) &&
        (status == 0 || (WIFEXITED(status) && cases->len > 0)))
        return g_steal_pointer(&cases);
    if (status == 0)
        return NULL;
    g_autofree char *ending = rb_describe_failure(status, output);
    rb_fail(error, RB_STATUS_UNABLE, "cannot list the %s cases of %s: with %s it %s",
            framework->name, program->argv[0], framework->list[0], ending);
    return NULL;
}

char *rb_selected_name(const struct rb_framework *framework, const char *argument) {
    if (!g_str_has_prefix(argument, framework->selector) ||
        (*framework->selector == '\0' && *argument == '-'))
        return NULL;
    GString *name = g_string_new(NULL);
    for (const char *at = argument + strlen(framework->selector); *at != '\0'; at++) {
        at += at[0] == '\\' && at[1] != '\0';
        g_string_append_c(name, *at);
    }
    return g_string_free(name, FALSE);
}
