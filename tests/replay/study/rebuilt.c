/* A trace meets another build of its program. */
#include "tests/replay/failure.h"

TestSuite(rebuilt, .init = rb_test_enter, .fini = rb_test_leave);

static const char *edit_lost_update(const char *part, const char *replacement) {
    const char *source = rb_test_read(rb_test_source("tests/programs/pthread/lost_update.c"));
    return rb_test_write("lost_update.c", rb_test_replace(source, part, replacement));
}

Test(rebuilt, the_failure_is_followed_through_an_edit) {
    const char *trace = trace_of_program(build_case("pthread/lost_update.c", NULL), "assertion");
    /* The lines move, and the threads have more events before the fault. */
    const char *source =
        edit_lost_update("static void *deposit(void *unused) {\n",
                         "static _Atomic int calls;\n\nstatic void *deposit(void *unused) {\n"
                         "    for (int i = 0; i < 300; i++)\n        calls++;\n");
    const char *edited = BUILD(source, "-O0");
    const json_t *report = REPORT(1, "replay", trace, "--program", edited);
    cr_assert_not_null(rb_test_finding(report, "assertion"));
    rb_test_contains(rb_test_warnings(report), "another build");
    RACEBENCH(1, "run", "--near", trace, "--seeds=1", edited);
}

Test(rebuilt, a_divergence_is_never_a_pass) {
    static const char *const cases[][2] = {{"pthread/lost_update.c", "assertion"},
                                           {"pthread/lock_order.c", "deadlock"},
                                           {"pthread/unlocked_counter.c", "assertion"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *trace = trace_of_program(build_case(cases[i][0], NULL), cases[i][1]);
        const char *fixed = build_case(cases[i][0], "-DFIXED");
        rb_test_contains(RACEBENCH(3, "replay", trace, "--program", fixed)->err, "diverged");
        RACEBENCH(0, "run", "--near", trace, "--seeds=100", fixed);
    }
}

Test(rebuilt, the_same_steps_without_the_failure_are_a_pass) {
    const char *trace = trace_of_program(build_case("pthread/lost_update.c", NULL), "assertion");
    const char *lenient = BUILD(
        edit_lost_update("    assert(balance == 20);", "\n    assert(balance >= 10);"), "-O1");
    rb_test_contains(RACEBENCH(0, "replay", trace, "--program", lenient)->out,
                     "did not happen again");
}

/* Main's wait times out before any other thread has run, so two runs in a row are main's. */
Test(rebuilt, a_timeout_is_kept_when_the_run_before_it_has_grown) {
    const char *name = "primitives/timed_out_request.c";
    const char *trace = trace_of_program(build_case(name, NULL), "use-after-free");
    const char *source = rb_test_read(rb_test_source(rb_test_format("tests/programs/%s", name)));
    rb_test_write("edited.c",
                  rb_test_replace(source, "    sem_init(", "    time(NULL);\n    sem_init("));
    const json_t *report = REPORT(1, "replay", trace, "--program", BUILD("edited.c", "-O1"));
    cr_assert_not_null(rb_test_finding(report, "use-after-free"));
}
