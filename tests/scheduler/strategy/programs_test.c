/* The strategies on real programs, through the command. */
#include "tests/support/support.h"

#include <stdio.h>
#include <string.h>

#define PROGRAM(name) ("tests/scheduler/strategy/programs/" name)

TestSuite(exhaustive, .init = rb_test_enter, .fini = rb_test_leave);
TestSuite(portfolio, .init = rb_test_enter, .fini = rb_test_leave);
TestSuite(plugin, .init = rb_test_enter, .fini = rb_test_leave);

#define EXHAUST(status, ...)                                                                       \
    REPORT(status, "run", "--scheduler", "exhaustive", "--seeds", "20000", __VA_ARGS__)

Test(exhaustive, finds_each_possible_order_and_no_other) {
    static const struct {
        const char *way, *order;
        bool possible;
    } cases[] = {
        {"twice", "abab", true},   {"twice", "baab", true},
        {"twice", "bbaa", true},   {"locked", "bbaa", true},
        {"locked", "abab", false}, {"waiting", "ab", true},
        {"waiting", "wab", true},  {"waiting", "wba", true} /* a spurious wake-up */,
        {"waiting", "ba", false},  {"timed", "ab", true},
        {"timed", "at", true},     {"timed", "ta", true},
        {"timed", "ba", false},    {"drawing", "ba", true},
        {"drawing", "b", true},    {"drawing", "aa", false},
        {"spinning", "ba", false},
    };
    const char *program = BUILD(PROGRAM("every_order.c"), "-O1");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const json_t *report = EXHAUST(cases[i].possible, program, cases[i].way, cases[i].order);
        cr_assert(rb_test_flag(report, "complete"), "%s %s", cases[i].way, cases[i].order);
    }
}

Test(exhaustive, keeps_to_its_bound_on_preemptions) {
    const char *program = BUILD(PROGRAM("every_order.c"), "-O1");
    cr_assert(rb_test_flag(EXHAUST(0, "--preemptions", "1", program, "twice", "abab"), "complete"));
    EXHAUST(1, "--preemptions", "2", program, "twice", "abab");
    EXHAUST(1, "--preemptions", "1", program, "twice", "abba");
    EXHAUST(1, "--preemptions", "0", program, "twice", "bbaa");
}

Test(exhaustive, searches_again_between_accesses_that_raced) {
    const json_t *report = EXHAUST(1, BUILD(PROGRAM("lost_increment.c"), "-O1"));
    cr_assert_not_null(rb_test_finding(report, "assertion"));
    cr_assert(rb_test_flag(report, "complete"));
    cr_assert(rb_test_flag(EXHAUST(0, BUILD(PROGRAM("lost_increment.c"), "-DFIXED")), "complete"));
}

Test(exhaustive, says_what_it_left_out) {
    const json_t *report = EXHAUST(0, BUILD(PROGRAM("every_order.c"), "-O1"), "spinning", "ba");
    cr_assert(rb_test_flag(report, "complete"));
    cr_assert_not_null(rb_test_assumption(report, "spin"));

    const char *program = BUILD(PROGRAM("buried_window.c"), "-O1", "-DNOISE=1", "-DCOPIES=63");
    report = REPORT(0, "run", "--scheduler", "exhaustive", "--seeds", "5", "--ignore", "assertion",
                    program);
    cr_assert_not(rb_test_flag(report, "complete"));
    rb_test_contains(rb_test_warnings(report), "64 threads");
}

/* These take 16 to 36 schedules on average, so 1,000 miss less than once in 10^10. */
Test(portfolio, finds_a_deep_window_among_thousands_of_atomics) {
    const char *noises[] = {"-DKIND=private_noise", "-DKIND=shared_noise", "-DKIND=locked_noise"};
    for (size_t i = 0; i < sizeof noises / sizeof *noises; i++)
        RACEBENCH(1, "run", "--fail-fast", "--seeds", "1000",
                  BUILD(PROGRAM("buried_window.c"), "-O1", "-DDEPTH=4", noises[i]));
}

/* This takes about 100 schedules, and 7,000 without turns in lockstep. */
Test(portfolio, finds_a_bug_that_needs_forty_alternations) {
    RACEBENCH(1, "run", "--fail-fast", "--seeds", "1500", BUILD(PROGRAM("long_rally.c"), "-O1"));
}

/* About half the blocks meet the race. Without a rerun, one in 27 also meets the assertion. */
Test(portfolio, shows_the_damage_of_a_race_that_a_block_meets_once) {
    const json_t *report =
        REPORT(1, "run", "--seeds", "20000", BUILD(PROGRAM("rare_race.c"), "-O1"));
    cr_assert_not_null(rb_test_finding(report, "assertion"));
    cr_assert_geq(rb_test_number(rb_test_finding(report, "assertion"), "count"), 20);
}

Test(plugin, of_the_manual_builds_finds_a_bug_and_leaves_a_trace_that_replays) {
    const char *code = strstr(rb_test_read(rb_test_source("docs/plugins.md")), "```c\n");
    cr_assert_not_null(code);
    code += strlen("```c\n");
    rb_test_write("few_switches.c",
                  rb_test_format("%.*s", (int)(strstr(code, "```") - code), code));
    rb_test_expect(0, rb_test_start(WORDS("cc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared",
                                          "-fPIC", "-I", rb_test_source("scheduler/include"),
                                          "few_switches.c", "-o", "few_switches.so")));

    const json_t *report = REPORT(1, "run", "--scheduler", "./few_switches.so",
                                  BUILD(PROGRAM("lost_increment.c"), "-O1"));
    const json_t *finding = rb_test_finding(report, "assertion");
    cr_assert_not_null(finding);
    cr_assert_eq(remove("few_switches.so"), 0);
    cr_assert_not_null(
        rb_test_finding(REPORT(1, "replay", rb_test_text(finding, "trace")), "assertion"));
}
