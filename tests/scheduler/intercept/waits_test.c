/* Waits that reach past the program's own threads, and those that are refused. */
#include "tests/support/support.h"

TestSuite(waits, .init = rb_test_enter, .fini = rb_test_leave);

/* A program that has `definitions`, starts and joins a thread, and then runs `body`. */
static const char *program_of(const char *definitions, const char *body) {
    static const char headers[] =
        "#define _GNU_SOURCE\n#include <assert.h>\n#include <dlfcn.h>\n#include <fcntl.h>\n"
        "#include <linux/futex.h>\n#include <pthread.h>\n#include <semaphore.h>\n"
        "#include <stdio.h>\n#include <sys/syscall.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
        "static void *idle(void *unused) { return unused; }\n";
    return BUILD(
        rb_test_write("program.c", rb_test_format("%s%s\nint main(void) {\npthread_t thread;\n"
                                                  "pthread_create(&thread, NULL, idle, NULL);\n"
                                                  "pthread_join(thread, NULL);\n%s\nreturn 0;\n}\n",
                                                  headers, definitions, body)));
}

static const char *all_said_by(const struct rb_test_process *process) {
    return rb_test_format("%s%s", process->out, process->err);
}

static void expect_refusal(const char *definitions, const char *body, const char *name) {
    rb_test_contains(all_said_by(RACEBENCH(3, "run", program_of(definitions, body))), name);
}

Test(waits, what_cannot_be_scheduled_is_refused_by_name) {
    expect_refusal("static int word;", "syscall(SYS_futex, &word, FUTEX_LOCK_PI, 0, 0, 0, 0);",
                   "FUTEX_LOCK_PI");
}

Test(waits, a_pipe_that_another_program_feeds_gets_a_warning_and_is_no_deadlock) {
    const char *program = program_of("", "FILE *output = popen(\"sleep 0.05; echo x\", \"r\");\n"
                                         "assert(fgetc(output) == 'x' && pclose(output) == 0);");
    rb_test_contains(all_said_by(RACEBENCH(0, "run", "--seeds", "3", program)), "(pipe)");
}

Test(waits, a_write_from_inside_the_c_library_wakes_a_reader) {
    const char *program =
        program_of("static int ends[2]; static char byte;\n"
                   "static void *print(void *unused) { dprintf(ends[1], \"x\"); return unused; }",
                   "pipe(ends);\n"
                   "pthread_create(&thread, NULL, print, NULL);\n"
                   "assert(read(ends[0], &byte, 1) == 1);");
    RACEBENCH(0, "run", "--seeds", "50", program);
}

Test(waits, a_write_to_a_closed_pipe_is_a_crash) {
    const char *program =
        program_of("static int ends[2];", "pipe(ends); close(ends[0]); write(ends[1], \"x\", 1);");
    const json_t *report = REPORT(1, "run", "--seeds", "1", program);
    rb_test_contains(rb_test_text(rb_test_finding(report, "crash"), "message"), "SIGPIPE");
}

Test(waits, a_gettid_of_the_programs_own_tells_threads_apart) {
    const char *program =
        program_of("pid_t gettid(void) { return syscall(SYS_gettid); }\n"
                   "static void *compare(void *id) { assert(gettid() != (long)id); return id; }",
                   "pthread_create(&thread, NULL, compare, (void *)(long)gettid());\n"
                   "pthread_join(thread, NULL);");
    RACEBENCH(0, "run", "--seeds", "5", program);
}

Test(waits, the_old_names_of_a_mutex_are_scheduled) {
    const char *program =
        program_of("int __pthread_mutex_lock(pthread_mutex_t *); static pthread_mutex_t lock;",
                   "__pthread_mutex_lock(&lock); __pthread_mutex_lock(&lock);");
    cr_assert_not_null(rb_test_finding(REPORT(1, "run", "--seeds", "1", program), "deadlock"));
}

Test(waits, a_c_program_can_load_a_library_that_catches_exceptions) {
    const char *library =
        BUILD(rb_test_write("plugin.cpp", "extern \"C\" int answer() {\n"
                                          "    try { throw 42; } catch (int n) { return n; }\n"
                                          "}\n"),
              "-shared", "-fPIC");
    const char *program = program_of(
        "", rb_test_format("int (*answer)(void) = dlsym(dlopen(\"%s\", RTLD_NOW), \"answer\");\n"
                           "assert(answer() == 42);",
                           library));
    RACEBENCH(0, "run", "--seeds", "5", program);
    RACEBENCH(0, "run", "--seeds", "2", "--scheduler", "threads", program);
}

Test(waits, a_static_cxx_library_gets_a_warning) {
    const char *source = rb_test_write("static.cpp", "#include <thread>\n"
                                                     "int main() { std::thread([] {}).join(); }\n");
    const char *program = BUILD(source, "-static-libstdc++");
    rb_test_contains(all_said_by(RACEBENCH(0, "run", "--seeds", "2", program)),
                     "without -static-libstdc++");
}

Test(waits, libuv_gives_the_same_digest_restored_and_forked) {
    const char *program = BUILD("tests/programs/waits/libuv_work_queue.c", "-DFIXED", "-luv");
    const json_t *restored = REPORT(0, "run", "--seeds", "100", "--isolation", "restore", program);
    const json_t *forked = REPORT(0, "run", "--seeds", "100", "--isolation", "fork", program);
    cr_assert_eq(rb_test_length(restored, "warnings"), 0);
    cr_assert_str_eq(rb_test_text(restored, "digest"), rb_test_text(forked, "digest"));
}
