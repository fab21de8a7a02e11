/* Which tests a suite has: ctest's or one program's, each split into its framework's cases. */
#ifndef RB_SUITE_PLAN_H
#define RB_SUITE_PLAN_H

#include "tools/suite/fixtures.h"

/* Each is an array of shell patterns. With no `wanted` ones, every test is wanted. */
struct rb_selection {
    const GPtrArray *wanted;
    const GPtrArray *unwanted;
};

struct rb_suite_plan {
    GPtrArray *tests; /* struct rb_test; at least one, and no two of one name */
    struct rb_fixtures *fixtures;
};

/* `command` begins with a build folder, or is a program and its arguments. Programs are run
 * natively to list their cases. */
struct rb_suite_plan *rb_plan_suite(const char *const *command,
                                    const struct rb_selection *selection, GError **error);
void rb_suite_plan_free(struct rb_suite_plan *plan);
RB_DEFINE_OWNED(rb_suite_plan, rb_suite_plan_free)

#endif
