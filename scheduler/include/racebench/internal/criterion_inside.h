/* Lets a Criterion program list its tests, and run one alone, without Criterion's runner and its
 * sandbox. 'racebench cc' puts this behind each of Criterion's headers that declares tests.
 *
 * No runner listens to such a test, so what Criterion's macros would send to one is diverted. The
 * diversions are macros too, which keeps a finding's site on the line of its assertion. */
#ifndef RACEBENCH_INTERNAL_CRITERION_INSIDE_H
#define RACEBENCH_INTERNAL_CRITERION_INSIDE_H

#include <stdint.h> /* types.h needs it, and does not include it */

#include <criterion/criterion.h>
#include <criterion/internal/assert/types.h>
#include <criterion/logging.h>
#include <criterion/parameterized.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RB_CRITERION_OPTION "--racebench-test"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(misc-definitions-in-headers): they are weak */
__attribute__((weak)) bool rb_criterion_inside = false;
__attribute__((weak)) void *rb_criterion_parameter = NULL;
/* NOLINTEND(misc-definitions-in-headers) */

/* Criterion's header calls these two const, though its runner sets them. */
extern const struct criterion_test *rb_criterion_test __asm__("criterion_current_test");
extern const struct criterion_suite *rb_criterion_suite __asm__("criterion_current_suite");

/* libracebench asks it before the program begins, and runs the result in the place of main. */
typedef int rb_main_function(int argc, char **argv, char **environment);
rb_main_function *rb_main_in_place(int argc, char **argv);

/* Criterion lists tests and suites in two sections, whose bounds the linker names. */
extern struct criterion_test *__start_cr_tst[] __attribute__((weak));
extern struct criterion_test *__stop_cr_tst[] __attribute__((weak));
extern struct criterion_suite *__start_cr_sts[] __attribute__((weak));
extern struct criterion_suite *__stop_cr_sts[] __attribute__((weak));

/* What assert calls; <assert.h> hides it under NDEBUG. */
__attribute__((noreturn)) void rb_criterion_fail(const char *message, const char *file,
                                                 unsigned line,
                                                 const char *function) __asm__("__assert_fail");

#ifdef __cplusplus
}
#endif

static inline void rb_criterion_fixture(const struct criterion_test_extra_data *data, bool init) {
    if (data && (init ? data->init : data->fini))
        (init ? data->init : data->fini)();
}

/* Criterion keeps no suite for tests that declare none. */
static inline const struct criterion_suite *
rb_criterion_suite_of(const struct criterion_test *test) {
    static struct criterion_suite implied;
    for (struct criterion_suite **each = __start_cr_sts; each != __stop_cr_sts; each++)
        if (*each && strcmp((*each)->name, test->category) == 0)
            return *each;
    implied.name = test->category;
    return &implied;
}

static inline bool rb_criterion_is_left_out(const struct criterion_test_extra_data *data) {
    return data && (data->disabled || data->signal || data->exit_code);
}

static inline int rb_criterion_list(int argc, char **argv, char **environment) {
    (void)argc, (void)argv, (void)environment;
    for (struct criterion_test **each = __start_cr_tst; each != __stop_cr_tst; each++)
        if (*each)
            printf("case %s%s\n", (*each)->data->identifier_,
                   rb_criterion_is_left_out((*each)->data) ||
                           rb_criterion_is_left_out(rb_criterion_suite_of(*each)->data)
                       ? " skipped"
                       : "");
    return 0;
}

static inline void rb_criterion_run_once(const struct criterion_test *test) {
    rb_criterion_fixture(rb_criterion_suite->data, true);
    rb_criterion_fixture(test->data, true);
    test->test();
    rb_criterion_fixture(test->data, false);
    rb_criterion_fixture(rb_criterion_suite->data, false);
}

/* Runs the test SUITE/NAME between its fixtures, with each of its parameters in turn. */
static inline int rb_criterion_run_alone(int argc, char **argv, char **environment) {
    const struct criterion_test *test = NULL;
    (void)environment;
    for (struct criterion_test **each = __start_cr_tst; each != __stop_cr_tst; each++)
        if (*each && strcmp((*each)->data->identifier_, argv[argc - 1]) == 0)
            test = *each;
    if (!test) {
        fprintf(stderr, "this program has no test '%s'; --list names its tests\n", argv[argc - 1]);
        return 2;
    }
    rb_criterion_inside = true;
    rb_criterion_test = test;
    rb_criterion_suite = rb_criterion_suite_of(test);
    if (test->data->kind_ != CR_TEST_PARAMETERIZED) {
        rb_criterion_run_once(test);
        return 0;
    }
    struct criterion_test_params all = test->data->param_();
    for (size_t i = 0; i < all.length; i++) {
        rb_criterion_parameter = (char *)all.params + i * all.size;
        rb_criterion_run_once(test);
    }
    if (all.cleanup)
        all.cleanup(&all);
    return 0;
}

/* NOLINTNEXTLINE(misc-definitions-in-headers): it is weak */
__attribute__((weak)) rb_main_function *rb_main_in_place(int argc, char **argv) {
    if (argc > 2 && strcmp(argv[argc - 2], RB_CRITERION_OPTION) == 0)
        return rb_criterion_run_alone;
    return strcmp(argv[argc - 1], "--racebench-list") == 0 ? rb_criterion_list : NULL;
}

/* The words of a failed assertion of <criterion/new/assert.h>: its message, or its first part. */
static inline const char *rb_criterion_words(const struct cri_assert_node *node) {
    if (node->message && *node->message)
        return node->message;
    while (!node->repr && node->nchild)
        node = node->children;
    return node->repr ? node->repr : "cr_assert";
}

/* The result is never freed: the schedule ends with it. */
__attribute__((format(printf, 1, 2))) static inline const char *
rb_criterion_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    cr_vasprintf(&text, format, arguments);
    va_end(arguments);
    return text ? text : format;
}

__attribute__((noreturn)) static inline void rb_criterion_skip(const char *why) {
    printf("\nThe test is skipped: %s\n", why);
    exit(0);
}

#define RB_CRITERION_FAIL(message) rb_criterion_fail(message, __FILE__, __LINE__, __func__)
#define RB_CRITERION_EITHER(inside, outside) (rb_criterion_inside ? (void)(inside) : (outside))

#define criterion_internal_test_setup() RB_CRITERION_EITHER(0, criterion_internal_test_setup())
#define criterion_internal_test_teardown()                                                         \
    RB_CRITERION_EITHER(0, criterion_internal_test_teardown())
#define criterion_internal_test_main(body)                                                         \
    RB_CRITERION_EITHER(((void (*)(void *))(body))(rb_criterion_parameter),                        \
                        criterion_internal_test_main(body))
#define criterion_send_assert(stats)                                                               \
    RB_CRITERION_EITHER(RB_CRITERION_FAIL((stats)->message), criterion_send_assert(stats))
#define cri_assert_node_send(file, line, tree)                                                     \
    RB_CRITERION_EITHER(RB_CRITERION_FAIL(rb_criterion_words(tree)),                               \
                        cri_assert_node_send(file, line, tree))
#define criterion_test_die(...)                                                                    \
    RB_CRITERION_EITHER(RB_CRITERION_FAIL(rb_criterion_format(__VA_ARGS__)),                       \
                        criterion_test_die(__VA_ARGS__))
#define criterion_skip_test(...)                                                                   \
    RB_CRITERION_EITHER(rb_criterion_skip(rb_criterion_format(__VA_ARGS__)),                       \
                        criterion_skip_test(__VA_ARGS__))
#define cr_malloc(size) (rb_criterion_inside ? malloc(size) : cr_malloc(size))
#define cr_calloc(count, size) (rb_criterion_inside ? calloc(count, size) : cr_calloc(count, size))
#define cr_realloc(block, size)                                                                    \
    (rb_criterion_inside ? realloc(block, size) : cr_realloc(block, size))
#define cr_free(block) (rb_criterion_inside ? free(block) : cr_free(block))
#define cr_log(severity, ...)                                                                      \
    RB_CRITERION_EITHER((fprintf(stderr, __VA_ARGS__), fputc('\n', stderr)),                       \
                        cr_log(severity, __VA_ARGS__))

#endif
