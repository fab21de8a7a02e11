/* Explores the body of a Criterion test.
 *
 *   Test(counter, keeps_every_increment) {
 *       rb_explore(1000);
 *       ...start threads, join them, cr_assert in any of them...
 *   }
 *
 * Criterion's worker, which has threads and sockets of its own, is not what is explored. There
 * rb_explore starts 'racebench run -- THIS-PROGRAM --racebench-test SUITE/NAME', and fails the test
 * with racebench's report unless nothing was found. Started that way, the program runs the one test
 * and its fixtures without Criterion's runner, and a failed assertion is a finding.
 *
 * Include this header in each file that holds an explored test or its assertions. The command is
 * $RACEBENCH, or else racebench on the PATH; $RACEBENCH_OPTIONS adds options. In a build that is
 * not for racebench, rb_explore does nothing, and the body runs once.
 */
#ifndef RACEBENCH_CRITERION_H
#define RACEBENCH_CRITERION_H

#include <criterion/criterion.h>

#ifndef RACEBENCH

#define rb_explore(seeds) ((void)(seeds))
#define rb_criterion_enter(argc, argv) ((void)(argc), (void)(argv))

#else

#include <racebench/internal/criterion_inside.h>
#include <racebench/internal/criterion_outside.h>

/* The first statement of a Test, after any cr_skip. Parameterised tests and theories are out. */
#define rb_explore(seeds)                                                                          \
    do {                                                                                           \
        if (!rb_criterion_inside) {                                                                \
            static char rb_report[RB_CRITERION_REPORT_SIZE];                                       \
            rb_criterion_conclude(rb_criterion_run((seeds), rb_report), rb_report, __FILE__,       \
                                  __LINE__);                                                       \
            return;                                                                                \
        }                                                                                          \
    } while (0)

/* A program with a main of its own calls this first. Under racebench it does not return. */
static inline void rb_criterion_enter(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], RB_CRITERION_OPTION) == 0)
        exit(rb_criterion_run_alone(argv[2]));
}

/* Define RACEBENCH_OWN_MAIN in the file that has your main, if it includes this header. */
#ifndef RACEBENCH_OWN_MAIN
/* NOLINTNEXTLINE(misc-definitions-in-headers): it is weak */
__attribute__((weak)) int main(int argc, char **argv) {
    rb_criterion_enter(argc, argv);
    struct criterion_test_set *tests = criterion_initialize();
    bool failed = criterion_handle_args(argc, argv, true) && !criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return failed;
}
#endif

#endif
#endif
