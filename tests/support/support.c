#include "tests/support/support.h"

#include "replay/base/spawn.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;

/* Held from a global, so that a leak checker sees no leak. */
static void *keep(void *pointer) {
    static GPtrArray *kept;
    if (kept == NULL)
        kept = g_ptr_array_new();
    g_ptr_array_add(kept, pointer);
    return pointer;
}

void rb_test_enter(void) {
    folder = g_dir_make_tmp("racebench-test-XXXXXX", NULL);
    cr_assert(folder != NULL && chdir(folder) == 0, "cannot make a folder for the test");
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED) {
    return remove(path);
}

void rb_test_leave(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *rb_test_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(text);
}

const char *rb_test_source(const char *path) {
    return rb_test_format("%s/%s", RB_TEST_SOURCE_DIR, path);
}

const char *rb_test_command(void) {
    return RB_TEST_COMMAND;
}

const char *rb_test_read(const char *path) {
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return keep(text);
}

const char *rb_test_write(const char *path, const char *text) {
    unlink(path);
    cr_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0777, NULL),
              "cannot write %s", path);
    return path;
}

const char *rb_test_replace(const char *text, const char *part, const char *replacement) {
    GString *edited = g_string_new(text);
    guint count = g_string_replace(edited, part, replacement, 0);
    cr_assert_eq(count, 1, "\"%s\" occurs %u times in the text to edit, not once", part, count);
    return keep(g_string_free(edited, FALSE));
}

/* A test that times out is killed, and what it was waiting for must not stay behind. */
static void die_with_the_test(void *unused G_GNUC_UNUSED) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

struct rb_test_process *rb_test_start(const char *const *argv) {
    struct rb_test_process *process = keep(g_new0(struct rb_test_process, 1));
    process->out_fd = memfd_create("out", MFD_CLOEXEC);
    process->err_fd = memfd_create("err", MFD_CLOEXEC);
    /* A child that links Criterion would take itself for one of this runner's workers. */
    g_unsetenv("BXFI_MAP");
    g_autoptr(GError) error = NULL;
    g_spawn_async_with_fds(NULL, (char **)argv, NULL,
                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, die_with_the_test, NULL,
                           &process->pid, -1, process->out_fd, process->err_fd, &error);
    cr_assert_null(error, "%s", error != NULL ? error->message : "");
    return process;
}

struct rb_test_process *rb_test_finish(struct rb_test_process *process) {
    int status = 0;
    struct rusage usage;
    cr_assert_eq(TEMP_FAILURE_RETRY(wait4(process->pid, &status, 0, &usage)), process->pid);
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    process->peak_kib = usage.ru_maxrss;
    process->out = keep(rb_read_tail(process->out_fd, SIZE_MAX));
    process->err = keep(rb_read_tail(process->err_fd, SIZE_MAX));
    close(process->out_fd);
    close(process->err_fd);
    return process;
}

struct rb_test_process *rb_test_expect(int status, struct rb_test_process *process) {
    rb_test_finish(process);
    cr_assert_eq(process->status, status, "exit status %d, not %d:\n%.2000s\n%.2000s",
                 process->status, status, process->err, process->out);
    return process;
}

const char *rb_test_build(const char *const *source_and_flags) {
    static unsigned count;
    const char *source = source_and_flags[0];
    if (!g_file_test(source, G_FILE_TEST_EXISTS))
        source = rb_test_source(source);
    const char *name = keep(g_path_get_basename(source));
    const char *program =
        rb_test_format("%s/%.*s%u", folder, (int)strcspn(name, "."), name, ++count);

    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    const char *const *start =
        WORDS(rb_test_command(), g_str_has_suffix(source, ".c") ? "cc" : "c++", "-g", "-o", program,
              source);
    for (size_t i = 0; start[i] != NULL; i++)
        g_ptr_array_add(argv, (char *)start[i]);
    for (size_t i = 1; source_and_flags[i] != NULL; i++)
        g_ptr_array_add(argv, (char *)source_and_flags[i]);
    g_ptr_array_add(argv, NULL);
    rb_test_expect(0, rb_test_start((const char *const *)argv->pdata));
    return program;
}

bool rb_test_has(const char *need) {
    if (strcmp(need, "avx2") == 0)
        return __builtin_cpu_supports("avx2");
    if (strcmp(need, "avx512f") == 0)
        return __builtin_cpu_supports("avx512f");
    if (strcmp(need, "onednn") == 0)
        return g_file_test("/usr/include/dnnl.h", G_FILE_TEST_EXISTS);
    if (strcmp(need, "openmp") == 0)
        return rb_test_finish(START("cc", "-E", "-include", "omp.h", "-x", "c", "/dev/null"))
                   ->status == 0;
    /* The driver adds its flags also to a command that the compiler is only to show. */
    const char *shown = RACEBENCH(0, "cc", "-###", "-c", "-x", "c", "/dev/null")->err;
    return strstr(shown, "-fpass-plugin=") ||
           (strcmp(need, "vectors") == 0 && !strstr(shown, "clang version"));
}

void rb_test_needs(const char *need, const char *what) {
    if (rb_test_has(need))
        return;
    fprintf(stderr, "SKIPPED %s: it needs %s, which this machine or compiler lacks\n", what, need);
    cr_skip_test("no %s", need);
}

const json_t *rb_test_parse(const char *text) {
    json_error_t error;
    json_t *json = json_loads(text, 0, &error);
    cr_assert_not_null(json, "not JSON (%s):\n%.2000s", error.text, text);
    return keep(json);
}

const json_t *rb_test_at(const json_t *json, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (size_t i = 0; steps[i] != NULL; i++)
        json = json_is_array(json) ? json_array_get(json, strtoul(steps[i], NULL, 10))
                                   : json_object_get(json, steps[i]);
    cr_assert_not_null(json, "there is no %s", path);
    return json;
}

static const json_t *typed_at(const json_t *json, const char *path, json_type type) {
    const json_t *value = rb_test_at(json, path);
    cr_assert_eq(json_typeof(value), type, "%s is of another type", path);
    return value;
}

const char *rb_test_text(const json_t *json, const char *path) {
    return json_string_value(typed_at(json, path, JSON_STRING));
}

long long rb_test_number(const json_t *json, const char *path) {
    return json_integer_value(typed_at(json, path, JSON_INTEGER));
}

bool rb_test_flag(const json_t *json, const char *path) {
    const json_t *value = rb_test_at(json, path);
    cr_assert(json_is_boolean(value), "%s is of another type", path);
    return json_is_true(value);
}

size_t rb_test_length(const json_t *json, const char *path) {
    return json_array_size(typed_at(json, path, JSON_ARRAY));
}

const json_t *rb_test_finding(const json_t *report, const char *kind) {
    const json_t *findings = rb_test_at(report, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (strcmp(rb_test_text(json_array_get(findings, i), "kind"), kind) == 0)
            return json_array_get(findings, i);
    return NULL;
}

const char *rb_test_assumption(const json_t *report, const char *what) {
    const json_t *assumptions = rb_test_at(report, "assumptions");
    for (size_t i = 0; i < json_array_size(assumptions); i++)
        if (strcmp(rb_test_text(json_array_get(assumptions, i), "what"), what) == 0)
            return rb_test_text(json_array_get(assumptions, i), "text");
    return NULL;
}

const char *rb_test_warnings(const json_t *report) {
    const char *text = "";
    for (size_t i = 0; i < rb_test_length(report, "warnings"); i++)
        text =
            rb_test_format("%s%s\n", text, rb_test_text(report, rb_test_format("warnings.%zu", i)));
    return text;
}

void rb_test_contains(const char *text, const char *part) {
    cr_assert_not_null(strstr(text, part), "no \"%s\" in:\n%.4000s", part, text);
}
