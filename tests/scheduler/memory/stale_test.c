/* Stale loads as a user meets them: their bounds, their reports, and what mends them. */
#include "tests/support/support.h"

#define SUBJECT(name) rb_test_source("tests/scheduler/memory/subjects/" name)
#define CASE(name) BUILD("tests/programs/weak/" name, "-O1")
#define EXHAUSTIVE "--scheduler", "exhaustive", "--seeds", "100000"

TestSuite(stale, .init = rb_test_enter, .fini = rb_test_leave);

/* ---- Bounds ---- */

static const char *message_over_shared_library(void) {
    for (const char *const *name = WORDS("libhandover.so", "libloaded.so"); *name; name++)
        rb_test_expect(
            0, rb_test_start(WORDS("cc", "-shared", "-fPIC", SUBJECT("handover.c"), "-o", *name)));
    return BUILD(SUBJECT("message.c"), "-O1", "-L.", "-lhandover", "-Wl,-rpath,$ORIGIN");
}

Test(stale, a_store_is_seen_wherever_a_real_machine_would_show_it) {
    const char *program = message_over_shared_library();
    /* It fails in about one schedule of twenty, as each other would without its bound. */
    RACEBENCH(1, "run", "--seeds", "200", program, "nothing");
    for (const char *const *way =
             WORDS("library", "sleep", "busy wait", "membarrier", "mprotect", "poll", "wider load");
         *way; way++)
        RACEBENCH(0, "run", "--seeds", "200", program, *way);
}

Test(stale, no_load_is_stale_beside_prebuilt_code_whose_calls_cannot_be_followed) {
    const json_t *report = REPORT(0, "run", message_over_shared_library(), "loaded library");
    rb_test_contains(rb_test_assumption(report, "memory-model"), "libloaded.so is prebuilt");

    rb_test_expect(0, rb_test_start(WORDS("cc", "-c", SUBJECT("handover.c"))));
    report = REPORT(0, "run", BUILD(SUBJECT("message.c"), "-O1", "handover.o"), "library");
    rb_test_contains(rb_test_assumption(report, "unseen-atomics"), "no load misses a store");
}

Test(stale, memory_that_is_handed_out_again_has_no_past) {
    RACEBENCH(0, "run", EXHAUSTIVE, BUILD(SUBJECT("second_life.c"), "-O1"));
}

/* ---- The option ---- */

Test(stale, the_sequential_model_turns_them_off_and_says_so) {
    const char *program = CASE("pool_sleeps_on_work.c");
    const json_t *report = REPORT(0, "run", EXHAUSTIVE, "--memory-model", "sc", program);
    cr_assert_str_eq(rb_test_text(report, "settings.memory_model"), "sc");
    rb_test_contains(rb_test_assumption(report, "memory-model"), "every load saw the newest store");
    rb_test_contains(RACEBENCH(2, "run", "--memory-model", "arm", program)->err, "c11 or sc");
    rb_test_contains(RACEBENCH(2, "run", "--memory-model", "c11", "--tsan", program)->err,
                     "performs each atomic itself");
}

Test(stale, a_program_without_weak_atomics_has_the_same_schedules_in_both_models) {
    const char *program = BUILD("tests/programs/weak/pool_sleeps_on_work.c", "-O1", "-DFIXED");
    cr_assert_str_eq(rb_test_text(REPORT(0, "run", program), "digest"),
                     rb_test_text(REPORT(0, "run", "--memory-model", "sc", program), "digest"));
}

/* ---- Reports ---- */

static const char *strengthening_of(const json_t *explanation) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < rb_test_length(explanation, "strengthening"); i++) {
        const json_t *line = rb_test_at(explanation, rb_test_format("strengthening.%zu", i));
        g_string_append_printf(text, "%s%s ", rb_test_text(line, "order"),
                               strrchr(rb_test_text(line, "location"), ':'));
    }
    return rb_test_format("%s", g_strchomp(text->str));
}

static const json_t *explanation_of(const json_t *report) {
    return REPORT(0, "explain", rb_test_text(report, "findings.0.trace"));
}

Test(stale, the_report_names_the_load_and_the_store_that_it_missed) {
    const json_t *report = REPORT(1, "run", message_over_shared_library(), "nothing");
    cr_assert_eq(rb_test_length(report, "findings.0.needs"), 1);
    const json_t *need = rb_test_at(report, "findings.0.needs.0");
    cr_assert_str_eq(rb_test_text(need, "what"), "stale-load");
    rb_test_contains(rb_test_text(need, "load"), "message.c:87");
    rb_test_contains(rb_test_text(need, "missed"), "message.c:37");
    rb_test_contains(rb_test_text(need, "text"),
                     "gets 0 (its initial value), though thread 1 has stored 1");

    const json_t *explanation = explanation_of(report);
    cr_assert(rb_test_flag(explanation, "cause.0.events.1.stale"));
    cr_assert_str_eq(strengthening_of(explanation), "release:43 acquire:52");
}

Test(stale, a_strengthening_also_mends_the_mirror_image_of_its_schedule) {
    const json_t *explanation = explanation_of(REPORT(1, "run", CASE("pool_sleeps_on_work.c")));
    cr_assert_str_eq(strengthening_of(explanation), "seq_cst:19 seq_cst:20 seq_cst:30 seq_cst:31");
    rb_test_contains(rb_test_text(explanation, "notes.1"),
                     ":19, :20, :30 and :31 it no longer fails");
}

Test(stale, two_fences_are_preferred_to_more_accesses) {
    const json_t *explanation = explanation_of(REPORT(1, "run", CASE("work_stealing.c")));
    cr_assert_str_eq(strengthening_of(explanation), "seq_cst:26 seq_cst:37");
}

/* The trace of the first failing seed that has a stale load. */
static const char *unshrunk_stale_trace(const char *program) {
    for (int seed = 1; seed < 200; seed++) {
        int status = rb_test_finish(START("run", "--seed", rb_test_format("%d", seed), "--save",
                                          "trace.json", program))
                         ->status;
        if (status == 1 && strstr(rb_test_read("trace.json"), ":stale-load:"))
            return "trace.json";
    }
    cr_assert_fail("no failing schedule has a stale load");
    return NULL;
}

Test(stale, a_bug_that_needs_none_is_told_without_them) {
    const char *trace = unshrunk_stale_trace(BUILD(SUBJECT("split_increment.c"), "-O1"));
    rb_test_contains(RACEBENCH(0, "explain", trace)->out, "No stronger memory order removes it");
    cr_assert_eq(rb_test_length(REPORT(1, "replay", trace), "findings.0.needs"), 0);
    RACEBENCH(0, "shrink", trace, "-o", "small.json");
    cr_assert_null(strstr(rb_test_read("small.json"), ":stale-load:"));
}
