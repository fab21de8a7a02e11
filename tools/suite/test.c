#include "tools/suite/test.h"

struct rb_test *rb_test_new(const char *name, struct rb_program *program) {
    struct rb_test *test = g_new0(struct rb_test, 1);
    test->name = g_utf8_make_valid(name, -1);
    test->program = program;
    return test;
}

struct rb_test *rb_test_copy(const struct rb_test *test) {
    struct rb_test *copy = g_memdup2(test, sizeof *test);
    copy->name = g_strdup(test->name);
    copy->program = rb_program_copy(test->program);
    copy->skipped = g_strdup(test->skipped);
    copy->error = g_strdup(test->error);
    copy->skip_output = test->skip_output != NULL ? g_regex_ref(test->skip_output) : NULL;
    copy->fixtures = g_strdupv(test->fixtures);
    return copy;
}

void rb_test_free(struct rb_test *test) {
    if (test == NULL)
        return;
    g_free(test->name);
    rb_program_free(test->program);
    g_free(test->skipped);
    g_free(test->error);
    g_clear_pointer(&test->skip_output, g_regex_unref);
    g_strfreev(test->fixtures);
    g_free(test);
}

GPtrArray *rb_tests_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)rb_test_free);
}
