#include "tests/tools/same.h"

TestSuite(shards, .init = rb_test_enter, .fini = rb_test_leave);

/* Runs a shard, and returns the path of its report. */
static const char *shard(int index, int count, const char *option, const char *program) {
    static int made;
    struct rb_test_process *run =
        rb_test_finish(START("run", "--json", "--seeds", "330", "--block", "50", "--shard",
                             rb_test_format("%d/%d", index, count), option, program, "lost"));
    cr_assert_leq(run->status, 1, "%s", run->err);
    return rb_test_write(rb_test_format("report%d.json", ++made), run->out);
}

static const json_t *whole(const char *option) {
    return REPORT(1, "run", "--seeds", "330", "--block", "50", option, SUBJECT, "lost");
}

Test(shards, the_number_of_jobs_changes_nothing) {
    assert_same_result(whole("--jobs=1"), whole("--jobs=3"));
}

Test(shards, they_merge_in_any_order_to_the_report_of_one_run) {
    static const char *const options[] = {"--jobs=2", "--fail-fast"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        assert_same_result(whole(options[i]), REPORT(1, "merge", shard(3, 3, options[i], SUBJECT),
                                                     shard(1, 3, options[i], SUBJECT),
                                                     shard(2, 3, options[i], SUBJECT)));
}

Test(shards, one_without_seeds_merges_too) {
    assert_same_result(whole("--block=330"), REPORT(1, "merge", shard(1, 2, "--block=330", SUBJECT),
                                                    shard(2, 2, "--block=330", SUBJECT)));
}

Test(shards, merge_names_one_that_is_missing_doubled_or_of_another_run) {
    const char *first = shard(1, 2, "--jobs=1", SUBJECT);
    const char *second = shard(2, 2, "--jobs=1", SUBJECT);
    rb_test_contains(RACEBENCH(2, "merge", second)->err, "shard 1/2 is missing");
    rb_test_contains(RACEBENCH(2, "merge", first, first)->err, "shard 1/2 is doubled");
    rb_test_contains(RACEBENCH(2, "merge", first, first)->err, "shard 2/2 is missing");
    rb_test_contains(RACEBENCH(2, "merge", first, shard(2, 2, "--cpus=9", SUBJECT))->err,
                     "differ in cpus");
    const char *rebuilt = shard(2, 2, "--jobs=1", BUILD("tests/tools/programs/subject.c"));
    rb_test_contains(RACEBENCH(2, "merge", first, rebuilt)->err,
                     rb_test_format("shard 2/2 (%s) is from another build", rebuilt));
    rb_test_write("whole.json", RACEBENCH(0, "run", "--json", "--seeds=2", SUBJECT, "clean")->out);
    rb_test_contains(RACEBENCH(2, "merge", "whole.json")->err, "--shard");
}
