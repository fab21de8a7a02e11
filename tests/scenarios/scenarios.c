/* Each variant shows what its page says, for the reason that its page gives. The rarest failure
 * here shows in about one schedule in sixty, so 500 seeds would miss it once in 4,000 searches; and
 * as the seeds are fixed, only a change to the code draws another search. */
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

TestSuite(scenarios, .init = rb_test_enter, .fini = rb_test_leave);

static const json_t *explore(const char *scenario, const char *variant) {
    return REPORT(1, "scenario", scenario, "--variant", variant, "--seeds", "500");
}

/* The first finding of that kind whose message or locations contain `part`. */
static const json_t *find(const json_t *report, const char *kind, const char *part) {
    const json_t *findings = rb_test_at(report, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        char *places = json_dumps(rb_test_at(finding, "locations"), 0);
        bool mentions = strstr(places, part) || strstr(rb_test_text(finding, "message"), part);
        free(places);
        if (mentions && strcmp(rb_test_text(finding, "kind"), kind) == 0)
            return finding;
    }
    cr_assert_fail("no %s mentions %s", kind, part);
    return NULL;
}

static void expect_only_some_schedules(const json_t *report, const json_t *finding) {
    cr_expect_lt(rb_test_number(finding, "count"), rb_test_number(report, "schedules"));
}

/* The wrong numbers come back, on a CPU for which oneDNN picks other kernels too. */
static void expect_replay(const json_t *finding) {
    setenv("DNNL_MAX_CPU_ISA", "SSE41", 1);
    const json_t *replayed = REPORT(1, "replay", rb_test_text(finding, "trace"));
    unsetenv("DNNL_MAX_CPU_ISA");
    find(replayed, rb_test_text(finding, "kind"), rb_test_text(finding, "message"));
}

static void expect_wrong_result_without_a_race(const char *scenario, const char *variant,
                                               const char *result) {
    const json_t *report = explore(scenario, variant);
    const json_t *wrong = find(report, "wrong-result", result);
    cr_expect_null(rb_test_finding(report, "data-race"));
    expect_only_some_schedules(report, wrong);
    expect_replay(wrong);
}

Test(scenarios, every_variant_meets_its_expectation) {
    const json_t *report = REPORT(0, "scenario", "all", "--seeds", "250");
    cr_expect_eq(rb_test_length(report, "variants"), 20);
    for (size_t i = 0; i < rb_test_length(report, "variants"); i++)
        cr_expect_null(
            rb_test_assumption(rb_test_at(report, rb_test_format("variants.%zu", i)), "outside"),
            "a schedule of variant %zu did not replay", i);
}

Test(scenarios, a_conversion_in_place_races_and_sometimes_changes_the_numbers) {
    const json_t *report = explore("ndarray_layout", "bug");
    find(report, "data-race", "ndarray_layout/bug.c");
    const json_t *wrong = find(report, "wrong-result", "values differ");
    expect_only_some_schedules(report, wrong);
    expect_replay(wrong);
}

Test(scenarios, a_deferred_conversion_garbles_the_buffers_next_array) {
    expect_wrong_result_without_a_race("ndarray_layout", "upstream-fix", "next layer");
}

Test(scenarios, both_inferences_and_the_forward_pass_find_the_subgraph_gone) {
    const json_t *report = explore("fused_op_infer", "bug");
    find(report, "data-race", "fused_op_infer/bug.c");
    find(report, "assertion", "graph->shapes");
    find(report, "assertion", "graph->dtypes");
    const json_t *empty = find(report, "assertion", "graph/fused.c");
    const json_t *race = find(report, "data-race", "graph/fused.c:3");
    rb_test_contains(rb_test_text(race, "locking"), "generate holds fused->lock");
    cr_expect_eq(rb_test_number(empty, "group"), rb_test_number(race, "group"));
    for (size_t i = 0; i < rb_test_length(report, "findings"); i++)
        cr_expect_leq(rb_test_number(report, rb_test_format("findings.%zu.group", i)), 3);
}

Test(scenarios, a_padded_concat_overflows_in_every_schedule) {
    const json_t *report = explore("concat_padding", "bug");
    const json_t *overflow = find(report, "heap-overflow", "10,240");
    rb_test_contains(rb_test_text(overflow, "message"), "8,448");
    cr_expect_eq(rb_test_number(overflow, "count"), 500);
    cr_expect_eq(rb_test_length(report, "findings"), 1);
}

Test(scenarios, a_key_of_shapes_reuses_stale_weights) {
    expect_wrong_result_without_a_race("primitive_cache", "bug", " group");
}

Test(scenarios, a_key_of_addresses_misses_an_update) {
    expect_wrong_result_without_a_race("primitive_cache", "upstream-fix", "first group, updated");
}

Test(scenarios, a_shared_primitive_races_and_writes_the_wrong_output) {
    const json_t *report = explore("primitive_sharing", "bug");
    find(report, "data-race", "dnnl/primitive.c");
    expect_replay(find(report, "wrong-result", "convolved image"));
}

Test(scenarios, a_team_that_shares_its_numbers_races_and_leaves_rows_out) {
    const json_t *report = explore("openmp_workspace", "bug");
    find(report, "data-race", "openmp_workspace/bug.c");
    expect_replay(find(report, "wrong-result", "medians"));
}

Test(scenarios, crossing_pushes_deadlock_without_a_race) {
    const json_t *report = explore("engine_push_order", "bug");
    expect_only_some_schedules(report, find(report, "deadlock", "engine/engine.c"));
    cr_expect_null(rb_test_finding(report, "data-race"));
}

Test(scenarios, a_wake_up_that_is_too_weak_leaves_work_undone_only_under_the_c11_model) {
    const json_t *deadlock = find(explore("engine_wakeup", "bug"), "deadlock", "engine/doorbell.c");
    rb_test_contains(rb_test_text(deadlock, "needs.0.load"), "engine_wakeup/bug.c");
    expect_replay(deadlock);
    RACEBENCH(0, "scenario", "engine_wakeup", "--variant", "bug", "--memory-model", "sc");
}

Test(scenarios, the_schedules_do_not_depend_on_the_cpu) {
    static const char *const names[] = {"model_inference", "random_graphs"};
    for (size_t i = 0; i < 2; i++) {
        const char *digests[2];
        for (size_t old_cpu = 0; old_cpu < 2; old_cpu++) {
            setenv("DNNL_MAX_CPU_ISA", old_cpu ? "SSE41" : "ALL", 1);
            digests[old_cpu] = rb_test_text(
                REPORT(0, "scenario", names[i], "--variant", "fixed", "--seeds", "100"), "digest");
        }
        cr_expect_str_eq(digests[0], digests[1]);
    }
}
