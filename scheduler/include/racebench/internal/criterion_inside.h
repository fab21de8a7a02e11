/* Part of <racebench/criterion.h>: the process that is explored. No runner listens to it, so what
 * Criterion's macros would send to one is diverted. The diversions are macros too, which keeps a
 * finding's site on the line of its assertion. */
#ifndef RACEBENCH_INTERNAL_CRITERION_INSIDE_H
#define RACEBENCH_INTERNAL_CRITERION_INSIDE_H

#include <stdint.h> /* types.h needs it, and does not include it */

#include <criterion/criterion.h>
#include <criterion/internal/assert/types.h>
#include <criterion/logging.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RB_CRITERION_OPTION "--racebench-test"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTNEXTLINE(misc-definitions-in-headers): it is weak */
__attribute__((weak)) bool rb_criterion_inside = false;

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

/* Runs the test SUITE/NAME between its fixtures, and returns the exit status. */
static inline int rb_criterion_run_alone(const char *identifier) {
    const struct criterion_test *test = NULL;
    for (struct criterion_test **each = __start_cr_tst; each != __stop_cr_tst; each++)
        if (*each && strcmp((*each)->data->identifier_, identifier) == 0)
            test = *each;
    if (!test) {
        fprintf(stderr, "this program has no test '%s'; --list names its tests\n", identifier);
        return 2;
    }
    const struct criterion_test_extra_data *suite = NULL;
    for (struct criterion_suite **each = __start_cr_sts; each != __stop_cr_sts; each++)
        if (*each && strcmp((*each)->name, test->category) == 0)
            suite = (*each)->data;

    rb_criterion_inside = true;
    rb_criterion_fixture(suite, true);
    rb_criterion_fixture(test->data, true);
    test->test();
    rb_criterion_fixture(test->data, false);
    rb_criterion_fixture(suite, false);
    return 0;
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

#define RB_CRITERION_FAIL(message) rb_criterion_fail(message, __FILE__, __LINE__, __func__)
#define RB_CRITERION_EITHER(inside, outside) (rb_criterion_inside ? (void)(inside) : (outside))

#define criterion_internal_test_setup() RB_CRITERION_EITHER(0, criterion_internal_test_setup())
#define criterion_internal_test_teardown()                                                         \
    RB_CRITERION_EITHER(0, criterion_internal_test_teardown())
#define criterion_internal_test_main(body)                                                         \
    RB_CRITERION_EITHER((body)(), criterion_internal_test_main(body))
#define criterion_send_assert(stats)                                                               \
    RB_CRITERION_EITHER(RB_CRITERION_FAIL((stats)->message), criterion_send_assert(stats))
#define cri_assert_node_send(file, line, tree)                                                     \
    RB_CRITERION_EITHER(RB_CRITERION_FAIL(rb_criterion_words(tree)),                               \
                        cri_assert_node_send(file, line, tree))
#define criterion_test_die(...)                                                                    \
    RB_CRITERION_EITHER(RB_CRITERION_FAIL(rb_criterion_format(__VA_ARGS__)),                       \
                        criterion_test_die(__VA_ARGS__))
#define criterion_skip_test(...)                                                                   \
    (rb_criterion_inside ? RB_CRITERION_FAIL("a skip must come before rb_explore") : (void)0,      \
     criterion_skip_test(__VA_ARGS__))
#define cr_log(severity, ...)                                                                      \
    RB_CRITERION_EITHER((fprintf(stderr, __VA_ARGS__), fputc('\n', stderr)),                       \
                        cr_log(severity, __VA_ARGS__))

#endif
