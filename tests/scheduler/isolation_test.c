/* No schedule sees what an earlier one did, whichever way it is isolated. */
#include "tests/support/support.h"

TestSuite(isolation, .init = rb_test_enter, .fini = rb_test_leave);

static const json_t *explore(int status, const char *isolation, const char *program,
                             const char *mark) {
    return REPORT(status, "run", "--seeds", "60", "--isolation", isolation, "--", program, mark);
}

/* Returns the report under restore isolation, which must have fork's digest. */
static const json_t *explore_both(int status, const char *program, const char *mark) {
    const json_t *restored = explore(status, "restore", program, mark);
    cr_assert_str_eq(rb_test_text(restored, "digest"),
                     rb_test_text(explore(status, "fork", program, mark), "digest"), "%s", mark);
    return restored;
}

Test(isolation, output_files_mappings_leaks_and_handlers_are_undone_without_a_fork) {
    const char *program = BUILD("tests/scheduler/subjects/marks.c", "-O1");
    for (const char *const *mark = WORDS("prints", "files", "mappings", "leaks", "signals"); *mark;
         mark++)
        cr_assert_eq(rb_test_length(explore_both(0, program, *mark), "warnings"), 0, "%s", *mark);
}

Test(isolation, a_crash_or_a_deadlock_leaves_nothing_behind) {
    const char *program = BUILD("tests/scheduler/subjects/marks.c", "-O1");
    const json_t *crashes = explore_both(1, program, "crashes");
    const json_t *deadlocks = explore_both(1, program, "deadlocks");
    cr_assert_eq(rb_test_length(crashes, "findings") + rb_test_length(deadlocks, "findings"), 2);
    cr_assert_eq(rb_test_length(crashes, "warnings") + rb_test_length(deadlocks, "warnings"), 0);
    cr_assert_str_eq(rb_test_text(crashes, "findings.0.kind"), "crash");
    cr_assert_str_eq(rb_test_text(deadlocks, "findings.0.kind"), "deadlock");
}

Test(isolation, what_cannot_be_undone_is_forked_and_said) {
    const char *program = BUILD("tests/scheduler/subjects/marks.c", "-O1");
    for (const char *const *mark = WORDS("umask", "unmaps"); *mark; mark++)
        rb_test_contains(rb_test_text(explore_both(0, program, *mark), "warnings.0"),
                         "cannot be undone");
}

Test(isolation, a_fork_is_explained_without_being_asked_for) {
    const char *program = BUILD("tests/scheduler/subjects/marks.c", "-O1");
    const json_t *report = REPORT(0, "run", "--seeds", "60", "--", program, "umask");
    rb_test_contains(rb_test_text(report, "warnings.0"), "the system call umask");
    cr_assert_eq(rb_test_length(explore(0, "fork", program, "umask"), "warnings"), 0);
}

static const char *refusal(const char *body) {
    const char *source = rb_test_format("#include <racebench/racebench.h>\n"
                                        "#include <assert.h>\n"
                                        "#include <pthread.h>\n"
                                        "static void *nothing(void *unused) { return unused; }\n"
                                        "int main(int argc, char **argv) { pthread_t t; %s }\n",
                                        body);
    return RACEBENCH(3, "run", BUILD(rb_test_write("refused.c", source)))->err;
}

Test(isolation, a_misplaced_snapshot_is_refused_with_its_cause) {
    rb_test_contains(refusal("pthread_create(&t, 0, nothing, 0); rb_snapshot();"),
                     "while another thread lives");
    rb_test_contains(refusal("rb_snapshot(); rb_snapshot();"), "twice");
    rb_test_contains(refusal("if (argc > 1) rb_snapshot();"), "without reaching");
    rb_test_contains(refusal("assert(argc == 9); rb_snapshot();"), "argc == 9");
}
