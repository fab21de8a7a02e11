/* What schedules leave in files that they share. */
#include "tests/support/support.h"

#include <sys/stat.h>

#define LOCKER "tests/programs/files/lock_file_removed.c"

TestSuite(files, .init = rb_test_enter, .fini = rb_test_leave);

/* A program that starts a thread between two statements. */
static const char *program_of(const char *before, const char *after) {
    return BUILD(rb_test_write(
        "program.c",
        rb_test_format(
            "#include \"%s\"\n#include <assert.h>\n#include <fcntl.h>\n#include <stdio.h>\n"
            "#include <sys/file.h>\n#include <sys/stat.h>\n#include <sys/time.h>\n#include "
            "<unistd.h>\n"
            "int main(void) { %s; run_both(idle, idle); %s; }\n",
            rb_test_source("tests/programs/both.h"), before, after)));
}

Test(files, a_schedule_that_cannot_be_restored_is_not_run_again_over_its_own_files) {
    const char *program =
        program_of("assert(mkdir(\"lock\", 0700) == 0); umask(0)", "rmdir(\"lock\")");
    rb_test_contains(rb_test_warnings(REPORT(0, "run", "--jobs", "1", "--seeds", "40", program)),
                     "umask");
}

/* Two of these schedules are run again, to see that they repeat. */
Test(files, a_replay_takes_turns_with_the_job_that_it_runs_beside) {
    const json_t *report =
        REPORT(0, "run", "--jobs", "1", "--seeds", "250", "--isolation", "fork", BUILD(LOCKER));
    cr_assert_str_empty(rb_test_warnings(report));
}

Test(files, a_finding_names_the_file_that_schedules_share_and_the_way_out) {
    const char *program = program_of("assert(open(\"left.txt\", O_CREAT | O_EXCL, 0600) >= 0)", "");
    const json_t *private = REPORT(0, "run", "--private", "--jobs", "2", "--seeds", "500", program);
    cr_assert_eq(rb_test_number(private, "restored"), 500);
    cr_assert_not(g_file_test("left.txt", G_FILE_TEST_EXISTS));
    const char *warnings = rb_test_warnings(REPORT(1, "run", "--seeds", "2", program));
    rb_test_contains(warnings, "/left.txt");
    rb_test_contains(warnings, "--private");
}

Test(files, a_private_run_does_not_reach_a_real_file_through_its_descriptor) {
    rb_test_write("old.txt", "old");
    const char *program =
        program_of("FILE *old = fopen(\"old.txt\", \"r\")",
                   "assert(futimes(fileno(old), (struct timeval[2]){0}) == 0); "
                   "fputs(\"new\", freopen(NULL, \"a\", fopen(\"program.c\", \"r\"))); "
                   "fflush(NULL)");
    const char *source = rb_test_read("program.c");
    REPORT(0, "run", "--private", "--seeds", "2", program);
    struct stat status;
    cr_assert(stat("old.txt", &status) == 0 && status.st_mtime != 0);
    cr_assert_str_eq(rb_test_read("program.c"), source);
}

Test(files, private_jobs_do_not_meet_at_a_lock_on_a_real_file_or_folder) {
    const char *program =
        program_of("int file = open(\"program.c\", O_RDONLY), folder = open(\".\", O_RDONLY); "
                   "assert(!flock(file, LOCK_EX | LOCK_NB) && !flock(folder, LOCK_EX | LOCK_NB))",
                   "assert(flock(open(\"program.c\", O_RDWR), LOCK_EX | LOCK_NB) < 0)");
    REPORT(0, "run", "--private", "--jobs", "2", "--seeds", "1000", program);
}

Test(files, reading_the_empty_standard_input_gets_a_warning) {
    const char *program = program_of("", "getchar()");
    rb_test_contains(rb_test_warnings(REPORT(0, "run", "--seeds", "2", program)), "--stdin");
    cr_assert_str_empty(
        rb_test_warnings(REPORT(0, "run", "--seeds", "2", "--stdin", "program.c", program)));
}
