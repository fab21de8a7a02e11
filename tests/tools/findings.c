/* What a report says of its findings: groups, locks, names and needs. */
#include "tests/support/support.h"

TestSuite(findings, .init = rb_test_enter, .fini = rb_test_leave);

static const char *case_named(const char *name) {
    return BUILD(rb_test_format("tests/programs/%s", name), "-O1");
}

static unsigned count_groups(const json_t *report) {
    unsigned most = 0;
    for (size_t i = 0; i < rb_test_length(report, "findings"); i++)
        most = MAX(most, rb_test_number(report, rb_test_format("findings.%zu.group", i)));
    return most;
}

static unsigned count_in(const char *text, const char *part) {
    unsigned count = 0;
    for (; (text = strstr(text, part)) != NULL; text++)
        count++;
    return count;
}

Test(findings, one_missing_lock_is_one_report_that_names_the_fields_and_the_lock) {
    const char *program = case_named("reports/one_missing_lock.c");
    const json_t *report = REPORT(1, "run", program);
    cr_assert_eq(rb_test_length(report, "findings"), 4);
    cr_assert_eq(count_groups(report), 1);
    const char *text = RACEBENCH(1, "run", program)->out;
    cr_assert_eq(count_in(text, "data-race: "), 1);
    for (const char *const *part =
             WORDS("forward holds op->lock; reset holds nothing", "op->rows", "op->columns",
                   "op->type", "op->version", "holding no lock");
         *part != NULL; part++)
        rb_test_contains(text, *part);
    cr_assert_null(strstr(text, "byte 4"));
    cr_assert_eq(count_in(RACEBENCH(1, "run", "--all", program)->out, "data-race: "), 4);

    const char *trace = rb_test_text(report, "findings.3.trace");
    const char *replayed = RACEBENCH(1, "replay", trace)->out;
    rb_test_contains(replayed,
                     rb_test_format("Memory: %s", rb_test_text(report, "findings.3.object")));
    rb_test_contains(replayed, "holding op->lock");
}

Test(findings, groups_and_locks_follow_the_cause) {
    static const struct {
        const char *mode;
        unsigned groups;
        const char *words;
    } cases[] = {
        {"two-globals", 2, "Memory: pears"},
        {"one-lock-for-two-globals", 1,
         "count_fruit_with_care holds fruit_lock; count_fruit holds nothing"},
        {"lock-elsewhere", 1, "count_fruit_with_care holds fruit_lock; count_fruit holds nothing"},
        {"two-locks-in-one-object", 2, "record holds stats.miss_lock; forget holds nothing"},
        {"wrong-lock", 1, "Memory: accounts[1].balance, in a global"},
        {"wrong-lock", 1, "holding accounts[0].lock"},
        {"read-lock", 1, "both hold memo_lock, but only for reading"},
        {"vector", 1, "std::vector<>::push_back stl_vector.h"},
    };
    const char *program = BUILD("tests/tools/programs/causes.cpp", "-std=c++17", "-O0");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *text = RACEBENCH(1, "run", "--seeds=30", program, cases[i].mode)->out;
        rb_test_contains(text, cases[i].words);
        cr_assert_eq(count_in(text, "  Replay: "), cases[i].groups, "%s:\n%s", cases[i].mode, text);
        cr_assert(strstr(text, "std::thread::_") == NULL && strstr(text, ":0\n") == NULL, "%s",
                  text);
    }
}

Test(findings, a_failure_joins_the_race_that_causes_it_and_no_other) {
    cr_assert_eq(count_groups(REPORT(1, "run", case_named("pthread/unlocked_counter.c"))), 1);
    cr_assert_eq(count_groups(REPORT(1, "run", case_named("pthread/evicted_entry.c"))), 1);
    cr_assert_eq(count_groups(REPORT(1, "run", case_named("reports/two_bugs.c"))), 2);
    cr_assert_eq(count_groups(REPORT(1, "run", case_named("core/hidden_by_ticker.c"))), 2);
}

Test(findings, two_statics_of_one_name_are_two_bugs) {
    const char *part = "static int count; void NAME(void) { count++; }\n";
    rb_test_write("apples.c", rb_test_replace(part, "NAME", "apples"));
    rb_test_write("pears.c", rb_test_replace(part, "NAME", "pears"));
    rb_test_write("main.c", "#include <pthread.h>\n"
                            "void apples(void), pears(void);\n"
                            "static void *both(void *none) { apples(); pears(); return none; }\n"
                            "int main(void) {\n"
                            "    pthread_t thread;\n"
                            "    pthread_create(&thread, 0, both, 0);\n"
                            "    return pthread_join(thread, both(0));\n"
                            "}\n");
    cr_assert_eq(
        count_groups(REPORT(1, "run", "--seeds=30", BUILD("main.c", "apples.c", "pears.c"))), 2);
}

static const char *needs_of(const json_t *report) {
    cr_assert_leq(rb_test_length(report, "findings.0.needs"), 1);
    return rb_test_length(report, "findings.0.needs") > 0
               ? rb_test_text(report, "findings.0.needs.0.what")
               : "";
}

Test(findings, what_a_failure_needs_is_named) {
    static const char *const cases[][3] = {
        {"pthread/lost_update.c", "--seeds=300", ""},
        {"pthread/stolen_item.c", "--seeds=300", ""}, /* a spurious wake-up is only one way */
        {"core/spurious_wake.c", "--seeds=300", "spurious-wake"},
        {"core/reused_address.c", "--seeds=300", "heap-reuse"},
        {"faults/create_fails.c", "--faults=thread", "fault"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_assert_str_eq(needs_of(REPORT(1, "run", cases[i][1], case_named(cases[i][0]))),
                         cases[i][2], "%s", cases[i][0]);
}

Test(findings, a_stall_has_its_length_and_its_wait) {
    const char *program = case_named("reports/sleep_as_wait.c");
    const json_t *report = REPORT(1, "run", program);
    cr_assert_str_eq(needs_of(report), "stall");
    const char *replayed = RACEBENCH(1, "replay", rb_test_text(report, "findings.0.trace"))->out;
    rb_test_contains(replayed, "It needs a stall of 500 ms");
    rb_test_contains(replayed, "sleep_as_wait.c:22");
    RACEBENCH(0, "run", "--max-stall=499ms", program);
}

Test(findings, one_that_needs_a_stall_comes_after_the_others) {
    const char *program = BUILD("tests/tools/programs/stall_first.c", "-O1");
    const json_t *report = REPORT(1, "run", "--seeds=3000", program);
    cr_assert_str_eq(needs_of(report), "stall");
    cr_assert_eq(rb_test_number(report, "findings.0.group"), 2);
    cr_assert(g_str_has_prefix(RACEBENCH(1, "run", "--seeds=3000", program)->out, "assertion: "));
}

Test(findings, sarif_has_a_result_for_a_group_and_a_flow_for_each_thread) {
    const char *source = rb_test_read(rb_test_source("tests/programs/reports/one_missing_lock.c"));
    rb_test_write("a {b}.c", strstr(source, "#include <stdlib.h>"));
    RACEBENCH(0, "cc", "-include", rb_test_source("tests/programs/both.h"), "a {b}.c", "-o",
              "p{0}");
    RACEBENCH(1, "run", "--sarif=out.sarif", "./p{0}");
    const json_t *run = rb_test_at(rb_test_parse(rb_test_read("out.sarif")), "runs.0");
    cr_assert_eq(rb_test_length(run, "results"), 1);
    const json_t *result = rb_test_at(run, "results.0");
    cr_assert_str_eq(rb_test_text(result, "ruleId"), "data-race");
    rb_test_contains(rb_test_text(result, "message.text"), "in p{{0}}:");
    cr_assert_str_eq(rb_test_text(result, "locations.0.logicalLocations.0.name"), "reset");
    cr_assert_str_eq(rb_test_text(result, "locations.0.physicalLocation.artifactLocation.uri"),
                     "a%20%7Bb%7D.c");
    cr_assert_str_eq(rb_test_text(result, "relatedLocations.0.logicalLocations.0.name"), "forward");
    cr_assert_eq(rb_test_length(result, "codeFlows.0.threadFlows"), 2);

    RACEBENCH(1, "test", "--all", "--sarif=out.sarif", "./p{0}");
    cr_assert_eq(rb_test_length(rb_test_parse(rb_test_read("out.sarif")), "runs.0.results"), 4);
    rb_test_contains(RACEBENCH(2, "run", "--sarif=out.sarif/inside", "./p{0}")->err, "--sarif");
}
