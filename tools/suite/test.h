/* One test of a suite: a command, and what its framework or ctest says about it. */
#ifndef RB_SUITE_TEST_H
#define RB_SUITE_TEST_H

#include "replay/trace/program.h"

struct rb_test {
    char *name;
    struct rb_program *program;
    char *skipped; /* why it is not to be run, or NULL */
    char *error;   /* why it cannot be, or NULL */

    /* How it says that it has skipped itself; each may be 0. */
    int skip_status;
    GRegex *skip_output;

    uint32_t ignored;   /* kinds of finding that are no failure of this test */
    const char *caveat; /* static: what its own run would check and racebench does not; or NULL */
    char **fixtures;    /* the names of those that it needs; or NULL */
};

/* Takes over `program`. */
struct rb_test *rb_test_new(const char *name, struct rb_program *program);
struct rb_test *rb_test_copy(const struct rb_test *test);
void rb_test_free(struct rb_test *test);
RB_DEFINE_OWNED(rb_test, rb_test_free)

/* An array that owns its tests. */
GPtrArray *rb_tests_new(void);

#endif
