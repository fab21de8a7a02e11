/* A pass says what it took on trust, and nothing that does not apply. */
#include "tests/support/support.h"

#define SUBJECT(name) rb_test_source("tests/scheduler/subjects/" name)

TestSuite(assumptions, .init = rb_test_enter, .fini = rb_test_leave);

static const json_t *pass_of(const char *what) {
    return REPORT(0, "run", "--seeds", "200", BUILD(SUBJECT("trusted.c"), "-O1"), what);
}

static void expect_silence(const json_t *report) {
    cr_assert_str_empty(rb_test_warnings(report));
    cr_assert_eq(rb_test_length(report, "assumptions"), 0);
    cr_assert_eq(rb_test_length(report, "uninstrumented"), 0);
}

Test(assumptions, a_plain_program_has_none) {
    expect_silence(pass_of("nothing"));
    const char *program = BUILD("tests/programs/unseen/shared_stream.cpp", "-O1", "-DFIXED");
    expect_silence(REPORT(0, "run", "--seeds", "50", program));
}

Test(assumptions, weak_atomics_name_the_memory_model_in_text_too) {
    cr_assert_not_null(rb_test_assumption(pass_of("relaxed"), "memory-model"));
    expect_silence(pass_of("seq_cst"));
    const char *program = BUILD(SUBJECT("trusted.c"), "-O1");
    rb_test_contains(RACEBENCH(0, "run", program, "relaxed")->out, "(load buffering)");
    rb_test_contains(RACEBENCH(0, "run", "--memory-model", "sc", program, "relaxed")->out,
                     "Assumed: every load saw");
}

Test(assumptions, a_malloc_of_the_programs_own_leaves_the_heap_unchecked) {
    const json_t *report = REPORT(0, "run", "--seeds", "5", BUILD(SUBJECT("own_malloc.c")));
    rb_test_contains(rb_test_assumption(report, "heap"), "heap is unchecked");
}

Test(assumptions, locks_in_opposite_orders_get_a_warning_though_they_never_overlap) {
    rb_test_contains(rb_test_warnings(pass_of("opposite orders")), "orders that could deadlock");
}

Test(assumptions, a_leaked_thread_gets_a_warning_with_its_origin) {
    rb_test_contains(rb_test_warnings(pass_of("leak")), "was never joined or detached");
}

Test(assumptions, an_ignored_region_that_is_left_open_is_one) {
    rb_test_contains(rb_test_assumption(pass_of("ignore"), "ignored"), "trusted.c:");
}

Test(assumptions, a_passing_schedule_that_differs_when_it_is_run_again_is_one) {
    cr_assert_not_null(rb_test_assumption(pass_of("outside"), "outside"));
}

Test(assumptions, the_process_id_does_not_keep_a_search_from_completing) {
    const char *program = BUILD(SUBJECT("trusted.c"), "-O1");
    const json_t *report = REPORT(0, "run", "--scheduler", "exhaustive", program, "getpid");
    cr_assert(rb_test_flag(report, "complete"));
    expect_silence(report);
}

Test(assumptions, a_computation_that_polls_a_flag_is_no_livelock) {
    for (const char *const *state = WORDS("-DIN_MEMORY", "-UIN_MEMORY"); *state; state++)
        RACEBENCH(0, "run", "--seeds", "1", "--timeout", "100s",
                  BUILD(SUBJECT("long_computation.c"), "-O1", *state));
}

Test(assumptions, an_atomic_in_assembly_that_gcc_compiled_is_named_with_its_line) {
    g_setenv("RACEBENCH_CC", "gcc", TRUE);
    const json_t *report = REPORT(1, "run", "--seeds", "5", BUILD(SUBJECT("assembly_lock.c")));
    rb_test_contains(rb_test_warnings(report), "assembly_lock.c:8; a data race");
    cr_assert_not_null(rb_test_assumption(report, "unseen-atomics"));
}
