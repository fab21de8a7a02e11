/* A long schedule keeps coarse records, and must find what a replay finds with exact ones. */
#include "tests/support/support.h"

#include <string.h>

TestSuite(coarse, .init = rb_test_enter, .fini = rb_test_leave);

#define LATE_FAULTS "tests/scheduler/subjects/late_faults.c"

/* The one finding, which every schedule has, and so has the replay of its trace. */
static const json_t *sole_finding(const char *program, const char *fault, const char *kind) {
    const json_t *report = REPORT(1, "run", "--seeds", "3", program, fault);
    cr_assert_eq(rb_test_length(report, "findings"), 1, "%s", fault);
    cr_assert_str_eq(rb_test_text(report, "findings.0.kind"), kind, "%s", fault);
    cr_assert_eq(rb_test_number(report, "findings.0.count"), 3, "%s", fault);
    const json_t *replay = REPORT(1, "replay", rb_test_text(report, "findings.0.trace"));
    cr_assert_str_eq(rb_test_text(replay, "findings.0.kind"), kind, "%s", fault);
    return rb_test_at(report, "findings.0");
}

Test(coarse, a_late_race_names_the_last_access_to_its_bytes) {
    const json_t *race = sole_finding(BUILD(LATE_FAULTS, "-O1"), "race", "data-race");
    cr_assert_str_eq(rb_test_text(race, "parties.1.stack.0.function"), "write_last");
}

Test(coarse, a_late_race_has_one_digest_under_either_isolation_and_any_jobs) {
    const char *program = BUILD(LATE_FAULTS, "-O1");
    const json_t *restored =
        REPORT(1, "run", "--seeds", "12", "--block", "4", "--jobs", "1", program);
    const json_t *forked = REPORT(1, "run", "--seeds", "12", "--block", "4", "--jobs", "2",
                                  "--isolation", "fork", program);
    cr_assert_eq(rb_test_number(restored, "schedules"), 12);
    cr_assert_str_eq(rb_test_text(restored, "digest"), rb_test_text(forked, "digest"));
}

Test(coarse, a_late_race_that_is_meant_is_no_finding) {
    REPORT(0, "run", "--seeds", "3", BUILD(LATE_FAULTS, "-O1"), "meant_race");
}

Test(coarse, a_rare_race_is_found_and_replays_beside_a_known_one) {
    const json_t *report =
        REPORT(1, "run", "--seeds", "150", BUILD(LATE_FAULTS, "-O1"), "rare_race");
    cr_assert_eq(rb_test_length(report, "findings"), 1);
    cr_assert_gt(rb_test_number(report, "findings.0.first_seed"), 1);
    cr_assert_gt(rb_test_number(report, "findings.0.count"), 1);
    cr_assert(rb_test_flag(report, "findings.0.replayable"));
}

Test(coarse, the_races_of_a_long_schedule_share_their_replays_and_a_trace) {
    const json_t *report =
        REPORT(1, "run", "--seeds", "1", BUILD(LATE_FAULTS, "-O1"), "three_races");
    /* Two to search, one to confirm, two for the locks and two for the source anchors. */
    cr_assert_leq(strlen(rb_test_read("runs")), 7);
    cr_assert_eq(rb_test_length(report, "findings"), 3);
    const char *trace = rb_test_text(report, "findings.0.trace");
    for (size_t i = 0; i < 3; i++) {
        const json_t *race = rb_test_at(report, rb_test_format("findings.%zu", i));
        cr_assert(rb_test_flag(race, "replayable"));
        cr_assert_str_eq(rb_test_text(race, "trace"), trace);
        cr_assert_str_eq(rb_test_text(race, "guard"), "lock");
    }
    cr_assert_gt(rb_test_length(rb_test_parse(rb_test_read(trace)), "landmarks"), 0);
    const char *rebuilt = BUILD(LATE_FAULTS, "-O2");
    cr_assert_eq(rb_test_length(REPORT(1, "replay", "--program", rebuilt, trace), "findings"), 3);
}

Test(coarse, memory_that_has_just_been_used_is_checked_again_once_it_is_gone) {
    const char *program = BUILD(LATE_FAULTS, "-O1");
    for (const char *const *fault =
             WORDS("update_freed", "copy_freed", "read_own_frame", "read_others_frame");
         *fault; fault++)
        sole_finding(program, *fault, "use-after-free");
}

Test(coarse, a_crash_comes_at_the_same_event_in_the_replay) {
    const char *program = BUILD(LATE_FAULTS, "-O1");
    for (const char *const *fault =
             WORDS("update_unmapped", "read_wild", "update_wild", "copy_wild");
         *fault; fault++)
        cr_assert(rb_test_flag(sole_finding(program, *fault, "crash"), "replayable"), "%s", *fault);
}
