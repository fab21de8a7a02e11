#include "tests/support/support.h"

#include <sys/stat.h>

/* An installation whose one scenario, `bank`, is made of scripts that run the subject. */
static void install(void) {
    rb_test_enter();
    cr_assert_eq(g_mkdir_with_parents("lib/racebench/scenarios/bank", 0777), 0);
    cr_assert_eq(mkdir("bin", 0777), 0);
    rb_test_expect(0, rb_test_start(WORDS("cp", rb_test_command(), "bin/racebench")));
    rb_test_write("lib/racebench/scenarios/bank/scenario.json",
                  "{\"summary\": \"deposits\", \"variants\": ["
                  "{\"name\": \"bug\", \"summary\": \"races\", \"expect\": [\"data-race\"]},"
                  "{\"name\": \"fixed\", \"summary\": \"does not\"}]}");
}

static void set_variants(const char *bug, const char *fixed) {
    rb_test_write("lib/racebench/scenarios/bank/bug",
                  rb_test_format("#!/bin/sh\nexec '%s' %s\n", SUBJECT, bug));
    rb_test_write("lib/racebench/scenarios/bank/fixed",
                  rb_test_format("#!/bin/sh\nexec '%s' %s\n", SUBJECT, fixed));
}

#define INSTALLED(status, ...)                                                                     \
    rb_test_expect(status, rb_test_start(WORDS("bin/racebench", __VA_ARGS__)))

TestSuite(scenario, .init = install, .fini = rb_test_leave);

Test(scenario, list_gives_variants_expectations_and_schedulers) {
    const json_t *list = rb_test_parse(INSTALLED(0, "list", "--json")->out);
    cr_assert_str_eq(rb_test_text(list, "scenarios.0.variants.0.expect.0"), "data-race");
    cr_assert_str_eq(rb_test_text(list, "schedulers.0.name"), "auto");
    rb_test_contains(INSTALLED(0, "list")->out, "races; shows data-race\n");
}

Test(scenario, variants_that_meet_their_expectations_pass) {
    set_variants("races", "clean");
    const char *table = INSTALLED(0, "scenario", "bank", "--seeds", "20")->out;
    rb_test_contains(table, "bank      bug             20  data-race in 20  as expected\n");
    rb_test_contains(table, "bank      fixed           20  nothing          as expected\n");
    INSTALLED(1, "scenario", "bank", "--variant", "bug", "--seeds", "20");
    INSTALLED(0, "scenario", "bank", "--variant", "fixed", "--seeds", "20");
}

Test(scenario, a_missing_or_a_stray_kind_is_a_miss) {
    set_variants("clean", "races");
    const char *table = INSTALLED(1, "scenario", "all", "--seeds", "20")->out;
    rb_test_contains(table, "MISSED: no data-race\n");
    rb_test_contains(table, "MISSED: unexpected data-race\n");
    const json_t *report =
        rb_test_parse(INSTALLED(1, "scenario", "all", "--seeds", "20", "--json")->out);
    cr_assert_str_eq(rb_test_text(report, "variants.1.variant"), "fixed");
    cr_assert_not(rb_test_flag(report, "variants.1.as_expected"));
}

Test(scenario, merge_judges_what_no_one_shard_can) {
    set_variants("clean", "clean");
    rb_test_write("1", INSTALLED(0, "scenario", "bank", "--shard", "1/2", "--json")->out);
    rb_test_write("2", INSTALLED(0, "scenario", "bank", "--shard", "2/2", "--json")->out);
    rb_test_contains(INSTALLED(1, "merge", "1", "2")->out, "MISSED: no data-race\n");
}

Test(scenario, its_trace_replays_after_the_installation_has_moved) {
    set_variants("races", "clean");
    const json_t *report = rb_test_parse(
        INSTALLED(1, "scenario", "bank", "--variant", "bug", "--seeds", "2", "--json")->out);
    cr_assert_eq(mkdir("moved", 0777), 0);
    rb_test_expect(0, rb_test_start(WORDS("mv", "bin", "lib", "moved")));
    rb_test_expect(1, rb_test_start(WORDS("moved/bin/racebench", "replay",
                                          rb_test_text(report, "findings.0.trace"))));
}

Test(scenario, an_unknown_name_is_wrong_usage) {
    rb_test_contains(INSTALLED(2, "scenario", "bunk")->err, "'bunk' is not a scenario");
    rb_test_contains(INSTALLED(2, "scenario", "bank", "--variant", "x")->err, "bug, fixed");
}
