#include "tests/replay/failure.h"

TestSuite(shrink, .init = rb_test_enter, .fini = rb_test_leave);

/* The search ends when nothing helps, and not by the clock, so its result is the same anywhere. */
static long long preemptions_after(const char *trace) {
    const json_t *result = REPORT(0, "shrink", trace, "--time=1h", "-o", "small.json");
    cr_assert_leq(rb_test_number(result, "preemptions_after"),
                  rb_test_number(result, "preemptions_before"));
    RACEBENCH(1, "replay", "small.json", "--carrier", "fiber");
    RACEBENCH(1, "replay", "small.json", "--carrier", "baton");
    return rb_test_number(result, "preemptions_after");
}

/* --save keeps a schedule as it ran, and `random` preempts at every other point. */
static void expect_one_preemption(const char *name) {
    const char *program = build_case(name, NULL);
    unsigned failing = 0;
    for (unsigned seed = 1; seed < 200 && failing < 5; seed++) {
        const char *number = rb_test_format("%u", seed);
        if (rb_test_finish(START("run", "--scheduler=random", "--first-seed", number, "--seed",
                                 number, "--save=raw.json", program))
                ->status == 1) {
            cr_assert_eq(preemptions_after("raw.json"), 1, "seed %u", seed);
            failing++;
        }
    }
    cr_assert_eq(failing, 5);
}

Test(shrink, any_lost_update_comes_to_one_preemption) {
    expect_one_preemption("pthread/lost_update.c");
}

Test(shrink, any_lock_order_deadlock_comes_to_one_preemption) {
    expect_one_preemption("pthread/lock_order.c");
}

Test(shrink, the_layout_race_comes_to_at_most_two_preemptions) {
    cr_assert_leq(preemptions_after(trace_of_scenario("ndarray_layout", "bug", "wrong-result")), 2);
}

Test(shrink, a_passing_schedule_is_refused) {
    RACEBENCH(0, "run", "--seed=1", "--save=pass.json",
              build_case("pthread/lock_order.c", "-DFIXED"));
    rb_test_contains(RACEBENCH(2, "shrink", "pass.json", "-o", "small.json")->err, "passes");
    rb_test_contains(RACEBENCH(2, "shrink", "pass.json")->err, "-o FILE");
    rb_test_contains(RACEBENCH(0, "explain", "pass.json")->out, "This schedule passes.");
}
