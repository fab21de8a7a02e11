/* A trace meets another build of its program. */
#include "tests/replay/failure.h"

TestSuite(rebuilt, .init = rb_test_enter, .fini = rb_test_leave);

/* Its lines have moved, and its threads take more steps before the fault. */
static const char *build_edited(const char *flag) {
    g_autoptr(GString) source =
        g_string_new(rb_test_read(rb_test_source("tests/programs/pthread/lost_update.c")));
    g_string_replace(source, "static void *deposit(void *unused) {\n",
                     "static _Atomic int calls;\n\nstatic void *deposit(void *unused) {\n"
                     "    for (int i = 0; i < 300; i++)\n        calls++;\n",
                     1);
    return BUILD(rb_test_write("lost_update.c", source->str), "-O0", flag);
}

Test(rebuilt, the_failure_is_followed_through_an_edit) {
    const char *trace = trace_of_program(build_case("pthread/lost_update.c", NULL), "assertion");
    const char *edited = build_edited(NULL);
    const json_t *report = REPORT(1, "replay", trace, "--program", edited);
    cr_assert_not_null(rb_test_finding(report, "assertion"));
    rb_test_contains(rb_test_text(report, "warnings.0"), "another build");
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
    g_autoptr(GString) source =
        g_string_new(rb_test_read(rb_test_source("tests/programs/pthread/lost_update.c")));
    g_string_replace(source, "    assert(balance == 20);", "\n    assert(balance >= 10);", 1);
    const char *lenient = BUILD(rb_test_write("lost_update.c", source->str), "-O1");
    rb_test_contains(RACEBENCH(0, "replay", trace, "--program", lenient)->out,
                     "did not happen again");
}
