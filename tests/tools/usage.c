#include "tests/support/support.h"

#include <string.h>

TestSuite(usage, .init = rb_test_enter, .fini = rb_test_leave);

static void says(const char *part, const struct rb_test_process *process) {
    rb_test_contains(process->err, part);
    cr_assert(g_str_has_prefix(process->err, "racebench: "), "%s", process->err);
    cr_assert_str_eq(strchr(process->err, '\n'), "\n", "not one line: %s", process->err);
    cr_assert_str_empty(process->out);
}

Test(usage, a_wrong_option_gets_one_line_and_status_2) {
    says("'rum' is not a command", RACEBENCH(2, "rum"));
    says("'--sides'", RACEBENCH(2, "run", "--sides", "4", SUBJECT));
    says("requires an argument", RACEBENCH(2, "run", "--seeds"));
    says("needs a program", RACEBENCH(2, "run"));
    says("unexpected argument 'b'", RACEBENCH(2, "replay", "a", "b"));
    static const char *const wrong[][2] = {
        {"--seeds", "0"},        {"--seeds", "-1"},
        {"--seeds", "1e3"},      {"--seeds", "99999999999999999999"},
        {"--time", "soon"},      {"--timeout", "-1s"},
        {"--timeout", "1e99s"},  {"--shard", "0/4"},
        {"--shard", "5/4"},      {"--shard", "1"},
        {"--ignore", "races"},   {"--jobs", "0"},
        {"--scheduler", "fair"}, {"--scheduler", "./none.so"},
        {"--carrier", "boat"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        says(wrong[i][1], RACEBENCH(2, "run", wrong[i][0], wrong[i][1], SUBJECT));
}

Test(usage, options_that_contradict_each_other_are_refused) {
    says("--seed", RACEBENCH(2, "run", "--save", "t.json", SUBJECT));
    says("--shard", RACEBENCH(2, "run", "--scheduler", "exhaustive", "--shard", "1/2", SUBJECT));
    says("--block", RACEBENCH(2, "run", "--scheduler", "exhaustive", "--block", "9", SUBJECT));
    says("--preemptions", RACEBENCH(2, "run", "--preemptions", "2", SUBJECT));
    says("--first-seed", RACEBENCH(2, "run", "--first-seed", "9", "--seed", "3", SUBJECT));
}

Test(usage, a_program_that_cannot_be_controlled_is_named) {
    says("was not built for racebench", RACEBENCH(3, "run", "true"));
    says("No such file", RACEBENCH(2, "run", "./absent"));
    says("not built for --tsan", RACEBENCH(3, "run", "--tsan", SUBJECT));
    rb_test_write("wrapper", "#!/bin/sh\necho no luck\nexit 4\n");
    says("status 4 after printing \"no luck\"", RACEBENCH(3, "run", "./wrapper"));
    says("write ./wrapper", RACEBENCH(2, "run", "wrapper"));
}

Test(usage, a_script_that_never_starts_the_program_is_not_waited_for) {
    rb_test_write("wrapper", "#!/bin/sh\nsleep 1000\n");
    says("started no program", RACEBENCH(3, "run", "--timeout", "1ms", "./wrapper"));
}

Test(usage, a_program_that_garbles_its_replies_is_an_error) {
    rb_test_write("wrapper", "#!/bin/sh\necho this is no reply >\"$RACEBENCH_REPLIES\"\n");
    says("makes no sense", RACEBENCH(3, "run", "./wrapper"));
}

Test(usage, a_place_that_cannot_be_written_is_refused_before_the_run) {
    rb_test_write("file", "");
    says("--out", RACEBENCH(2, "run", "--out", "file/traces", SUBJECT, "clean"));
    says("--out", RACEBENCH(2, "run", "--out", "/proc/traces", SUBJECT, "clean"));
    says("--junit", RACEBENCH(2, "run", "--junit", "file/junit.xml", SUBJECT, "clean"));
}

Test(usage, a_trace_that_is_not_whole_or_not_ours_is_refused) {
    const char *trace = rb_test_read(rb_test_source("tests/tools/formats/1.trace.json"));
    says("cut short", RACEBENCH(2, "replay", rb_test_write("t", rb_test_format("%.300s", trace))));
    says("empty", RACEBENCH(2, "replay", rb_test_write("t", "")));
    says("not a racebench trace", RACEBENCH(2, "replay", rb_test_write("t", "{\"name\": 1}")));
    says("not a racebench trace", RACEBENCH(2, "replay", rb_test_write("t", "{\"format\": 1}")));
    says("not JSON", RACEBENCH(2, "replay", SUBJECT));
    says("format 2", RACEBENCH(2, "replay", rb_test_write("t", "{\"format\": 2}")));
    says("is a report",
         RACEBENCH(2, "replay", rb_test_source("tests/tools/formats/1.report.json")));
    says("No such file", RACEBENCH(2, "replay", "absent"));
    rb_test_expect(0, rb_test_start(WORDS("truncate", "--size=1G", "t")));
    says("larger than 256 MiB", RACEBENCH(2, "replay", "t"));
}
