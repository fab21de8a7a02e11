/* What the table of explain says of the rows that it leaves out. */
#include "tests/support/support.h"
#include "tools/report/timeline.h"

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

Test(gaps, the_words_of_a_row_give_its_object) {
    static const struct {
        const char *what, *object;
        bool writes;
    } rows[] = {{"reads balance", "balance", false},
                {"updates queue+8", "queue+8", true},
                {"fails to update top", "top", false},
                {"writes weights in oneDNN reorder", "weights", true},
                {"writes the file all in one", "all in one", true},
                {"blocks on lock", "lock", false},
                {"reads the clock", NULL, false},
                {"creates thread 1", NULL, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct rb_row_use use = rb_row_use(rows[i].what);
        cr_assert(g_strcmp0(use.object, rows[i].object) == 0, "%s", rows[i].what);
        cr_assert_eq(use.writes, rows[i].writes, "%s", rows[i].what);
    }
    cr_assert_eq(rb_row_use("(these 2, 30 times more)").period, 2);
    cr_assert_eq(rb_row_use("(these 2, 30 times more)").rounds, 30);
}
