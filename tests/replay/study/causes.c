/* Every program and scenario with a known fault: its shrunk trace replays on both carriers, and
 * its cause names the faulty lines. */
#include "tests/replay/failure.h"

TestSuite(causes, .init = rb_test_enter, .fini = rb_test_leave);

static const json_t *explain(const char *trace) {
    RACEBENCH(1, "replay", trace, "--carrier", "fiber");
    RACEBENCH(1, "replay", trace, "--carrier", "baton");
    return REPORT(0, "explain", trace);
}

static bool ends_with_line(const json_t *pair, const char *end, unsigned line) {
    return g_str_has_suffix(rb_test_text(pair, end), rb_test_format(":%u", line));
}

static void expect_pair(const json_t *explanation, unsigned first, unsigned then) {
    cr_assert(rb_test_flag(explanation, "depends_on_order"));
    size_t count = rb_test_length(explanation, "cause");
    cr_assert_leq(count, 4);
    for (size_t i = 0; i < count; i++) {
        const json_t *pair = json_array_get(rb_test_at(explanation, "cause"), i);
        if (ends_with_line(pair, "first", first) && ends_with_line(pair, "then", then))
            return;
    }
    cr_assert_fail("no line %u before %u in %s", first, then,
                   json_dumps(rb_test_at(explanation, "cause"), 0));
}

static const json_t *explain_case(const char *name, const char *kind) {
    return explain(trace_of_program(build_case(name, NULL), kind));
}

#define CASE(test, name, kind, first, then)                                                        \
    Test(causes, test) {                                                                           \
        expect_pair(explain_case(name, kind), first, then);                                        \
    }

/* clang-format off */
CASE(a_lost_update_is_a_read_before_a_write, "pthread/lost_update.c", "assertion", 11, 16)
CASE(a_deadlock_is_a_lock_before_a_wait_for_it, "pthread/lock_order.c", "deadlock", 18, 19)
CASE(a_lost_wakeup_is_a_signal_before_its_wait, "pthread/lost_wakeup.c", "deadlock", 28, 13)
CASE(a_use_after_free_is_the_free_and_the_use, "pthread/evicted_entry.c", "use-after-free", 19, 32)
CASE(a_race_that_only_lies_in_the_window_is_not_blamed, "reports/two_bugs.c", "assertion", 13, 15)
CASE(a_signal_cuts_a_wait_short, "signals/eintr_as_timeout.c", "assertion", 27, 18)
CASE(a_race_is_its_two_accesses, "pthread/fence_publish.c", "data-race", 23, 15)
CASE(shared_scratch_is_overwritten, "pthread/shared_scratch.c", "assertion", 17, 22)
CASE(an_increment_is_split, "pthread/unlocked_counter.c", "assertion", 13, 13)
CASE(a_futex_sleeps_on_the_new_value, "primitives/futex_event.c", "deadlock", 27, 17)
CASE(system_headers_are_never_blamed, "primitives/future_before_result.cpp", "assertion", 46, 37)
CASE(a_delete_comes_before_the_notify, "primitives/notify_after_free.cpp", "use-after-free", 29, 23)
CASE(a_livelock_is_a_store_before_a_load, "primitives/spin_handshake.c", "livelock", 23, 13)
CASE(a_pair_is_read_between_its_halves, "search/torn_pair.c", "assertion", 27, 20)
CASE(the_caller_of_a_helper_is_blamed, "search/two_stage.c", "assertion", 42, 35)
CASE(a_stale_successor_is_swapped_in, "search/aba_pool.c", "assertion", 26, 34)
/* clang-format on */

Test(causes, a_timeout_that_the_failure_needs_is_named) {
    const json_t *explanation = explain_case("primitives/timed_out_request.c", "use-after-free");
    expect_pair(explanation, 47, 27);
    rb_test_contains(rb_test_text(explanation, "notes.1"), "timed_out_request.c:43");
}

Test(causes, a_write_under_a_read_lock_races_with_the_other_reader) {
    const json_t *pair =
        rb_test_at(explain_case("primitives/write_under_read_lock.c", "data-race"), "cause.0");
    cr_assert(ends_with_line(pair, "first", 25) || ends_with_line(pair, "then", 25));
    for (const char *const *end = WORDS("first", "then"); *end != NULL; end++)
        cr_assert(ends_with_line(pair, *end, 24) || ends_with_line(pair, *end, 25));
}

Test(causes, a_consumer_looks_before_the_next_item_comes) {
    expect_pair(explain_case("pthread/stolen_item.c", "assertion"), 18, 30);
}

/* `fields` is what to search of each pair: the lines that it names, or their whole stacks. */
static void expect_line(const json_t *explanation, const char *const *fields, const char *place) {
    g_autoptr(GString) places = g_string_new(NULL);
    for (size_t i = 0; i < rb_test_length(explanation, "cause"); i++)
        for (const char *const *field = fields; *field != NULL; field++) {
            const json_t *value =
                rb_test_at(explanation, rb_test_format("cause.%zu.%s", i, *field));
            g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
            g_string_append(places, text);
        }
    rb_test_contains(places->str, rb_test_format("/%s\"", place));
}

#define NAMED WORDS("first", "then")
#define ON_A_STACK WORDS("events.0.stack", "events.1.stack")
#define SCENARIO(test, name, variant, kind, fields, text)                                          \
    Test(causes, test) {                                                                           \
        expect_line(explain(trace_of_scenario(name, variant, kind)), fields,                       \
                    place_of("scenarios/" name "/" variant ".c", text));                           \
    }

/* clang-format off */
SCENARIO(a_reader_converts_the_layout, "ndarray_layout", "bug", "wrong-result",
         ON_A_STACK, "rt_chunk_make_plain(")
SCENARIO(two_pushes_pass_each_other, "engine_push_order", "bug", "deadlock",
         NAMED, "rt_var_request(")
SCENARIO(the_subgraph_is_moved_out, "fused_op_infer", "bug", "assertion",
         ON_A_STACK, "rt_graph_move(")
SCENARIO(an_empty_key_matches, "primitive_cache", "bug", "wrong-result",
         NAMED, "*key = ")
SCENARIO(an_address_as_key_matches, "primitive_cache", "upstream-fix", "wrong-result",
         NAMED, "*key = ")
/* clang-format on */

/* The compiler decides whether the store or the call that makes it is the innermost frame. */
Test(causes, a_write_that_never_ran_can_be_blamed) {
    const json_t *explanation = explain_case("primitives/c11_lazy_table.c", "assertion");
    expect_line(explanation, WORDS("first"), "c11_lazy_table.c:24");
    expect_line(explanation, WORDS("events.1.stack"), "c11_lazy_table.c:22");
}

Test(causes, the_late_conversion_is_named_and_not_the_queue) {
    const json_t *explanation =
        explain(trace_of_scenario("ndarray_layout", "upstream-fix", "wrong-result"));
    expect_line(explanation, WORDS("then"),
                place_of("scenarios/ndarray_layout/upstream-fix.c", "if (chunk->stored.layout"));
    rb_test_contains(rb_test_text(explanation, "cause.0.text"), "reads chunk->stored.layout");
    cr_assert_eq(rb_test_length(explanation, "cause"), 1);
}

/* Unsteered, a swap of the waits at start-up averts nearly every trace. */
Test(causes, a_swap_that_only_disturbs_the_schedule_is_not_the_cause) {
    const char *program = build_case("reports/two_queues.cpp", NULL);
    for (const char *const *seed = WORDS("1", "1001", "2001"); *seed != NULL; seed++) {
        const json_t *report = REPORT(1, "run", "--fail-fast", "--first-seed", *seed, program);
        const json_t *explanation = REPORT(0, "explain", rb_test_text(report, "findings.0.trace"));
        for (const char *const *end = WORDS("first", "then"); *end != NULL; end++)
            expect_line(explanation, WORDS(*end),
                        place_of("tests/programs/reports/two_queues.cpp", ".next++"));
        cr_assert(rb_test_flag(explanation, "sure"));
    }
}

/* Its two paths are one file, which no log shows. */
Test(causes, weak_evidence_is_called_unsure) {
    const char *program = build_case("files/removed_behind_link.c", NULL);
    const char *trace =
        rb_test_text(REPORT(1, "run", "--private", "--fail-fast", program), "findings.0.trace");
    cr_assert_not(rb_test_flag(REPORT(0, "explain", trace), "sure"));
    rb_test_contains(RACEBENCH(0, "explain", trace)->out, "unsure");
}

/* In about one trace of ten only the packing of weights stands out, and then it must be unsure. */
Test(causes, two_workers_run_one_primitive) {
    const json_t *explanation =
        explain(trace_of_scenario("primitive_sharing", "bug", "wrong-result"));
    for (int tries = 1; !rb_test_flag(explanation, "sure"); tries++) {
        cr_assert_lt(tries, 3, "it is unsure of three traces in a row");
        const json_t *report =
            REPORT(1, "scenario", "primitive_sharing", "--variant=bug", "--fail-fast",
                   "--ignore=data-race", "--first-seed", rb_test_format("%d", 1000 * tries + 1));
        explanation = explain(rb_test_text(rb_test_finding(report, "wrong-result"), "trace"));
    }
    expect_line(explanation, ON_A_STACK,
                place_of("runtime/dnnl/primitive.c", "rb_opaque_begin(kind_names"));
}

Test(causes, order_plays_no_part_in_concat_padding) {
    const json_t *explanation =
        explain(trace_of_scenario("concat_padding", "bug", "heap-overflow"));
    cr_assert_not(rb_test_flag(explanation, "depends_on_order"));
    cr_assert_eq(rb_test_length(explanation, "cause"), 0);
    rb_test_contains(rb_test_text(explanation, "notes.0"), "Order plays no part");
}

Test(causes, a_path_is_looked_up_before_it_is_made) {
    const json_t *explanation = explain(trace_of_world("folder", "--private", "assertion"));
    rb_test_contains(rb_test_text(explanation, "cause.0.text"), "looks up the path logs");
    rb_test_contains(rb_test_text(explanation, "cause.0.text"), "changes the path logs");
    cr_assert_not(g_file_test("logs", G_FILE_TEST_EXISTS), "a replay was not private");
}

Test(causes, a_signal_is_sent_and_handled) {
    const char *trace = trace_of_world("signal", "--seeds=100", "assertion");
    rb_test_contains(rb_test_text(explain(trace), "cause.0.text"), "sends SIGUSR1");
    rb_test_contains(RACEBENCH(0, "explain", trace)->out, "handles SIGUSR1");
}

Test(causes, a_fault_that_the_failure_needs_is_named) {
    const json_t *explanation = explain(trace_of_world("idle", "--faults=thread", "exit-status"));
    rb_test_contains(rb_test_text(explanation, "notes.1"), "main: its pthread_create fails");
}

Test(causes, a_childs_failure_has_its_cause_in_the_child) {
    for (const char *const *mode = WORDS("fork", "spawn"); *mode != NULL; mode++) {
        const char *trace = trace_of_world(*mode, "--seeds=100", "assertion");
        rb_test_contains(rb_test_text(explain(trace), "cause.0.text"), "loads balance");
        const char *text = RACEBENCH(0, "explain", "--all", trace)->out;
        rb_test_contains(strstr(text, "!!!"), "waits for a child");
    }
}

Test(causes, a_trace_can_be_read_without_running_anything) {
    const char *program = build_case("pthread/lost_update.c", NULL);
    const char *trace = trace_of_program(program, "assertion");
    rb_test_contains(RACEBENCH(0, "explain", trace)->out, "int seen = balance;");

    rb_test_write(program, "#!/bin/sh\ntouch ran\n");
    const struct rb_test_process *shown = RACEBENCH(0, "explain", trace, "--no-run");
    rb_test_contains(shown->out, "lost_update.c:27");
    rb_test_contains(shown->out, "preempted");
    cr_assert_not(g_file_test("ran", G_FILE_TEST_EXISTS));

    cr_assert_eq(remove(program), 0);
    const json_t *explanation = REPORT(0, "explain", trace);
    cr_assert(json_is_null(json_object_get(explanation, "depends_on_order")));
    rb_test_contains(rb_test_text(explanation, "notes.0"), "No cause was looked for");
}
