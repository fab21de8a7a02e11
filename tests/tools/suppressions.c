#include "tests/support/support.h"

TestSuite(suppressions, .init = rb_test_enter, .fini = rb_test_leave);

static const json_t *explore(int status, const char *rules, const char *mode) {
    return REPORT(status, "run", "--seeds", "30", "--suppressions", rb_test_write("rules", rules),
                  SUBJECT, mode);
}

Test(suppressions, a_rule_matches_a_function_a_file_or_a_module) {
    static const char *const rules[] = {"race:count_fruit", "race_top:^bump$", "race:programs/*.c$",
                                        "race:^subject$"};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const json_t *report = explore(0, rules[i], "races");
        cr_assert_str_eq(rb_test_text(report, "suppressed.0.rule"), rules[i]);
        cr_assert_eq(rb_test_number(report, "suppressed.0.count"), 30);
    }
}

Test(suppressions, the_same_line_reached_through_other_calls_is_still_reported) {
    static const char *const rules[] = {"race:count_apples", "race:^apples$"};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const json_t *report = explore(1, rules[i], "races");
        cr_assert_str_eq(rb_test_text(report, "findings.0.variable"), "pears");
        const json_t *replayed = REPORT(1, "replay", rb_test_text(report, "findings.0.trace"));
        cr_assert_str_eq(rb_test_text(replayed, "findings.0.variable"), "pears");
    }
}

Test(suppressions, race_top_sees_only_the_innermost_frame_and_no_rule_sees_who_made_the_threads) {
    cr_assert_eq(
        rb_test_length(explore(1, "race_top:count_fruit\nrace:run_two\n", "races"), "suppressed"),
        0);
}

Test(suppressions, the_same_calls_on_another_global_are_still_reported) {
    const json_t *report = explore(1, "race:^apples$", "loop");
    cr_assert_str_eq(rb_test_text(report, "findings.0.variable"), "pears");
}

Test(suppressions, nothing_that_ends_a_schedule_can_be_hidden) {
    cr_assert_not_null(
        rb_test_finding(explore(1, "race:*\nsignal:*\ndeadlock:*\nmutex:*\n", "crash"), "crash"));
}

Test(suppressions, a_file_reads_the_same_however_it_was_saved) {
    explore(0,
            "\xef\xbb\xbf# known\r\n\r\n\t race:count_apples "
            "\r\ncalled_from_lib:libz.so\r\nrace:count_pears",
            "races");
}

Test(suppressions, a_wrong_line_is_named) {
    rb_test_contains(
        RACEBENCH(2, "run", "--suppressions", rb_test_write("rules", "\nraze:x\n"), SUBJECT)->err,
        "rules:2: 'raze:x'");
    rb_test_contains(
        RACEBENCH(2, "run", "--suppressions", rb_test_write("rules", "race:\n"), SUBJECT)->err,
        "no pattern");
}
