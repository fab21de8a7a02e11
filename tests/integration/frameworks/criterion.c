/* As shipped: it knows nothing of racebench. */
#include "count.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <criterion/redirect.h>
#include <criterion/theories.h>
#include <signal.h>
#include <stdio.h>

Test(counter, load_then_store) {
    cr_expect_eq(count_twice(load_then_store), 2, "an update is lost");
}

Test(counter, knows_its_name) {
    cr_assert_eq(count_twice(fetch_add), 2);
    cr_assert_str_eq(criterion_current_test->name, "knows_its_name");
    cr_assert_str_eq(criterion_current_suite->name, "counter");
}

Test(counter, prints, .init = cr_redirect_stdout) {
    printf("%d", count_twice(fetch_add));
    fflush(stdout);
    cr_assert_stdout_eq_str("2");
}

Test(counter, skips) {
    cr_skip_test("not today");
}

Test(counter, aborts, .signal = SIGABRT) {
    raise(SIGABRT);
}

ParameterizedTestParameters(counter, fails_for_one_parameter) {
    static int counts[] = {0, 1};
    return cr_make_param_array(int, counts, 2);
}

ParameterizedTest(const int *least, counter, fails_for_one_parameter) {
    cr_assert_gt(count_twice(load_then_store), *least, "no more than %d", *least);
}

TheoryDataPoints(counter, fails_for_one_point) = {DataPoints(int, 5, 0, 1)};

Theory((int least), counter, fails_for_one_point) {
    cr_assume_lt(least, 2);
    cr_assert_gt(count_twice(load_then_store), least, "not above %d", least);
}

TheoryDataPoints(counter, gets_each_point) = {DataPoints(short, -1, 2), DataPoints(float, 0.5F),
                                              DataPoints(const char *, "a", "b")};

Theory((short number, float half, const char *text), counter, gets_each_point) {
    cr_assert(number == -1 || number == count_twice(fetch_add));
    cr_assert(half == 0.5F && (*text == 'a' || *text == 'b'));
}
