/* What the table of explain says of the rows that it leaves out. */
#include "tests/support/support.h"

TestSuite(gaps, .init = rb_test_enter, .fini = rb_test_leave);

Test(gaps, writes_and_switches_between_the_causes_steps_are_owned_up_to) {
    const char *program = BUILD("tests/tools/programs/busy_between.c", "-O1");
    const char *trace = rb_test_text(REPORT(1, "run", "--fail-fast", program), "findings.0.trace");
    const char *table = strstr(RACEBENCH(0, "explain", trace)->out, "event  ");
    rb_test_contains(table, "writes (including shared)");
    /* Half of the bystander's 80 writes are in a folded loop, and `stage` is stored twice. */
    const char *between = strstr(table, "(1) ");
    const char *gap = strstr(between, "82 writes, 2 switches (ran: thread 2)");
    cr_assert(gap != NULL && gap < strstr(between, "reads shared"), "%s", table);
    cr_assert_null(strstr(RACEBENCH(0, "explain", "--all", trace)->out, "hidden"));
}
