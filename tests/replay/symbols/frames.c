#include "tests/support/support.h"

TestSuite(frames, .init = rb_test_enter, .fini = rb_test_leave);

Test(frames, a_finding_is_placed_in_the_users_code_with_inlined_and_demangled_frames) {
    const json_t *report =
        REPORT(1, "run", "--seeds", "50", BUILD("tests/replay/symbols/programs/shelf.cpp"));
    cr_assert_eq(rb_test_length(report, "findings"), 1);
    cr_assert_eq(rb_test_number(report, "findings.0.count"), 50);
    cr_assert_eq(rb_test_length(report, "findings.0.locations"), 1);
    cr_assert(g_str_has_suffix(rb_test_text(report, "findings.0.locations.0"), "shelf.cpp:11"));
    const json_t *stack = rb_test_at(report, "findings.0.parties.0.stack");
    size_t depth = 0;
    while (!rb_test_flag(json_array_get(stack, depth), "user"))
        depth++;
    cr_assert_gt(depth, 0);
    cr_assert_str_eq(rb_test_text(json_array_get(stack, depth), "function"),
                     "shop::Shelf::put(int)");
    cr_assert_str_eq(rb_test_text(json_array_get(stack, depth + 1), "function"),
                     "shop::restock(int)");
    cr_assert_eq(rb_test_number(json_array_get(stack, depth + 1), "line"), 18);
}
