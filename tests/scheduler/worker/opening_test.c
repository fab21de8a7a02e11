/* A snapshot within a schedule's opening saves work, and changes nothing. */
#include "tests/support/support.h"

#include <unistd.h>

TestSuite(opening, .init = rb_test_enter, .fini = rb_test_leave);

#define SUBJECT "tests/scheduler/subjects/long_opening.c"

/* The command also replays a schedule or two, which the program counts. */
enum { SEEDS = 40, FEW = 8 };

static const json_t *explore(int status, const char *isolation, const char *program,
                             const char *way) {
    unlink("openings");
    unlink("marks");
    return REPORT(status, "run", "--jobs", "1", "--seeds", rb_test_format("%d", SEEDS), "--block",
                  "10", "--isolation", isolation, program, way);
}

/* Returns the report under restore isolation, which must have fork's digest. */
static const json_t *explore_both(int status, const char *program, const char *way) {
    const char *forked = rb_test_text(explore(status, "fork", program, way), "digest");
    const json_t *report = explore(status, "restore", program, way);
    cr_assert_str_eq(rb_test_text(report, "digest"), forked, "%s", way);
    return report;
}

static unsigned count_openings(void) {
    g_auto(GStrv) lines = g_strsplit(rb_test_read("openings"), "\n", -1);
    unsigned count = 0;
    for (char **line = lines; **line; line++)
        count += strcmp(line[0], line[1]) != 0;
    return count;
}

Test(opening, is_skipped_by_a_process_that_restores) {
    const char *program = BUILD(SUBJECT, "-O1");
    cr_assert_eq(rb_test_number(explore_both(0, program, "clean"), "restored"), SEEDS);
    cr_assert_leq(count_openings(), FEW);
    explore(0, "fork", program, "clean");
    cr_assert_geq(count_openings(), SEEDS);
}

Test(opening, is_skipped_only_up_to_what_it_does_to_a_file) {
    explore_both(0, BUILD(SUBJECT, "-O1"), "file");
    cr_assert_leq(count_openings(), FEW);
    cr_assert_geq(strlen(rb_test_read("marks")), SEEDS * strlen("0\n"));
}

Test(opening, is_run_again_if_schedules_write_too_much_of_what_it_allocated) {
    const json_t *report = explore_both(0, BUILD(SUBJECT, "-O1"), "large");
    cr_assert_eq(rb_test_number(report, "restored"), SEEDS - 1);
    cr_assert_eq(rb_test_length(report, "warnings"), 0);
    cr_assert_geq(count_openings(), SEEDS);
}

Test(opening, leaves_its_heap_guarded_in_every_schedule) {
    const char *program = BUILD(SUBJECT, "-O1");
    const json_t *overflow = rb_test_finding(explore_both(1, program, "overflow"), "heap-overflow");
    cr_assert_not_null(overflow);
    cr_assert_eq(rb_test_number(overflow, "count"), SEEDS);
    const json_t *use = rb_test_finding(explore_both(1, program, "freed"), "use-after-free");
    cr_assert_not_null(use);
    cr_assert_eq(rb_test_number(use, "count"), SEEDS);
}

Test(opening, leaves_no_record_that_would_change_which_races_are_named) {
    const char *program = BUILD(SUBJECT, "-O1");
    /* A block's first schedule has the most records. */
    const json_t *forked = REPORT(1, "run", "--jobs", "1", "--seeds", "20", "--block", "1",
                                  "--isolation", "fork", program, "race");
    const json_t *restored =
        REPORT(1, "run", "--jobs", "1", "--seeds", "20", "--block", "1", program, "race");
    cr_assert_str_eq(rb_test_text(restored, "digest"), rb_test_text(forked, "digest"));
}

Test(opening, is_part_of_a_later_schedules_trace_and_output) {
    const char *program = BUILD(SUBJECT, "-O1");
    for (int first = 1;; first += SEEDS) {
        const json_t *report = REPORT(1, "run", "--jobs", "1", "--fail-fast", "--block", "40",
                                      "--first-seed", rb_test_format("%d", first), program, "lost");
        const json_t *finding = rb_test_finding(report, "assertion");
        if (rb_test_number(finding, "first_seed") < first + 2)
            continue;
        rb_test_contains(rb_test_text(finding, "output"), "written early\n");
        rb_test_contains(rb_test_text(finding, "output"), "buffered early\n");
        RACEBENCH(1, "replay", rb_test_text(finding, "trace"));
        return;
    }
}
