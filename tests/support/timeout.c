/* Gives a timeout to every test whose suite has none, so that a new suite cannot forget it.
 * Criterion 2.4's --timeout does not do that: it only lowers a timeout that is already set.
 * rb_test links this file into each of its programs. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/internal/ordered-set.h>

ReportHook(PRE_SUITE)(struct criterion_suite_set *set) {
    if (set->suite.data != NULL && set->suite.data->timeout != 0)
        return;
    FOREACH_SET(struct criterion_test * test, set->tests) {
        if (test->data->timeout == 0)
            test->data->timeout = RB_TEST_SECONDS;
    }
}
