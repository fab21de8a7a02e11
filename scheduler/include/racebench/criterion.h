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
 * 'racebench test' explores every test with no such call. The command here is
 * $RACEBENCH, or else racebench on the PATH; $RACEBENCH_OPTIONS adds options. In a build that is
 * not for racebench, rb_explore does nothing, and the body runs once.
 */
#ifndef RACEBENCH_CRITERION_H
#define RACEBENCH_CRITERION_H

#include <criterion/criterion.h>

/* Programs with a main of their own may call it. racebench takes over before that. */
#define rb_criterion_enter(argc, argv) ((void)(argc), (void)(argv))

#ifndef RACEBENCH

#define rb_explore(seeds) ((void)(seeds))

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

#endif
#endif
