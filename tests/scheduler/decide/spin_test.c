/* Long spins: which are proved endless, and what is found while a thread coasts through one. */
#include "tests/support/support.h"

TestSuite(spins, .init = rb_test_enter, .fini = rb_test_leave);

#define LOOPS "tests/scheduler/subjects/loops.c"

/* Without a proof, the verdict would take 16 million rounds. */
Test(spins, a_loop_that_changes_nothing_is_a_livelock_after_few_rounds) {
    const char *program = BUILD(LOOPS, "-O1");
    for (const char *const *way = WORDS("spin", "yield", "copy", "naps", "lock", "crossed"); *way;
         way++) {
        const json_t *report =
            REPORT(1, "run", "--seeds", "4", "--max-events", "500000", program, *way);
        cr_assert_eq(rb_test_length(report, "findings"), 1, "%s", *way);
        const json_t *replay = REPORT(1, "replay", rb_test_text(report, "findings.0.trace"));
        cr_assert_str_eq(rb_test_text(replay, "findings.0.kind"), "livelock", "%s", *way);
    }
}

Test(spins, a_loop_that_ends_by_what_no_hook_sees_is_no_livelock) {
    const char *program = BUILD(LOOPS, "-O1");
    for (const char *const *way =
             WORDS("count", "count-naps", "lots", "stack", "mapping", "file", "key", "cycles");
         *way; way++)
        REPORT(0, "run", "--seeds", "4", "--timeout", "0", program, *way);
}

Test(spins, a_loop_that_ends_by_the_answer_of_a_system_call_is_no_livelock) {
    const char *program = BUILD(LOOPS, "-O1");
    for (const char *const *way = WORDS("kernel", "number"); *way; way++)
        for (const char *const *isolation = WORDS("restore", "fork"); *isolation; isolation++)
            REPORT(0, "run", "--seeds", "2", "--isolation", *isolation, program, *way);
}

Test(spins, a_loop_that_is_endless_alone_is_no_livelock_while_another_may_end_it) {
    const char *program = BUILD(LOOPS, "-O1");
    for (const char *const *way = WORDS("tries", "tries-naps", "draws", "gap"); *way; way++)
        REPORT(0, "run", "--seeds", "8", "--max-stall", "0", program, *way);
}

/* Exhaustive search keeps the clock steady, so the first wait uses up the whole budget. */
Test(spins, a_loop_that_has_waited_long_for_a_sleeper_may_still_end_by_itself) {
    REPORT(0, "run", "--scheduler", "exhaustive", "--seeds", "1", "--timeout", "0",
           BUILD(LOOPS, "-O1"), "patience");
}

Test(spins, a_loop_that_a_timer_on_cpu_time_ends_is_no_livelock) {
    REPORT(0, "run", "--seeds", "1", "--timeout", "0", BUILD(LOOPS, "-O1"), "timer");
}

Test(spins, each_read_of_a_long_spin_races_with_a_later_write) {
    const json_t *report = REPORT(1, "run", "--seeds", "20", BUILD(LOOPS, "-O1"), "race");
    cr_assert_eq(rb_test_length(report, "findings"), 2);
    for (size_t i = 0; i < 2; i++) {
        const json_t *race = rb_test_at(report, rb_test_format("findings.%zu", i));
        cr_assert_str_eq(rb_test_text(race, "kind"), "data-race");
        cr_assert_eq(rb_test_number(race, "count"), 20);
        cr_assert_eq(rb_test_length(REPORT(1, "replay", rb_test_text(race, "trace")), "findings"),
                     2);
    }
}

Test(spins, a_load_that_acquires_counts_after_many_that_did_not) {
    REPORT(0, "run", "--seeds", "20", BUILD(LOOPS, "-O1"), "order");
}

Test(spins, a_free_under_a_long_spin_is_found_and_replays) {
    const json_t *report = REPORT(1, "run", "--seeds", "100", BUILD(LOOPS, "-O1"), "free");
    const json_t *finding = rb_test_finding(report, "use-after-free");
    cr_assert_not_null(finding);
    cr_assert_not_null(
        rb_test_finding(REPORT(1, "replay", rb_test_text(finding, "trace")), "use-after-free"));
}
