/* Small programs over concurrent code from Debian. RACEBENCH_TEST_SEEDS overrides their seeds. */
#include "tests/support/support.h"

#define SUBJECT(name) "tests/libraries/subjects/" name

TestSuite(libraries, .init = rb_test_enter, .fini = rb_test_leave);

static void check_clean(const char *program, const char *seeds) {
    seeds = g_getenv("RACEBENCH_TEST_SEEDS") ?: seeds;
    const json_t *first = REPORT(0, "run", "--seeds", seeds, "--jobs", "1", program);
    const json_t *second = REPORT(0, "run", "--seeds", seeds, "--jobs", "2", program);
    cr_assert_eq(rb_test_length(first, "warnings"), 0, "%s", rb_test_text(first, "warnings.0"));
    cr_assert_str_eq(rb_test_text(first, "digest"), rb_test_text(second, "digest"));
}

static void check_caught(const char *program, const char *kind) {
    const char *other = strcmp(kind, "assertion") == 0 ? "data-race" : "assertion";
    const json_t *finding =
        rb_test_finding(REPORT(1, "run", "--fail-fast", "--ignore", other, program), kind);
    cr_assert_not_null(finding, "no %s", kind);
    RACEBENCH(1, "replay", rb_test_text(finding, "trace"));
}

static void check_twins(const char *source, const char *library, const char *seeds,
                        const char *kind) {
    check_clean(BUILD(source, "-O1", library), seeds);
    check_caught(BUILD(source, "-O1", "-DFAULTY", library), kind);
}

Test(libraries, eigens_pool_is_clean_and_an_early_notification_is_caught) {
    check_twins(SUBJECT("eigen_pool.cpp"), NULL, "50", "data-race");
}

Test(libraries, dmlcs_iterator_is_clean_and_a_recycled_cell_is_caught) {
    check_twins(SUBJECT("dmlc_iter.cpp"), NULL, "500", "data-race");
}

Test(libraries, the_reader_writer_queue_is_clean_and_a_second_writer_is_caught) {
    check_twins(SUBJECT("reader_writer_queue.cpp"), NULL, "500", "assertion");
}

Test(libraries, zstd_is_clean_and_output_expected_too_soon_is_caught) {
    check_twins(SUBJECT("zstd_threads.c"), "-lzstd", "50", "assertion");
}

Test(libraries, lzma_is_clean_and_an_ignored_timeout_is_caught) {
    check_twins(SUBJECT("lzma_threads.c"), "-llzma", "100", "assertion");
}

Test(libraries, concurrency_kits_locks_are_seen) {
    check_twins(SUBJECT("ck_locks.c"), NULL, "500", "data-race");
}

Test(libraries, pthreadpool_is_clean_with_a_warning_that_names_it) {
    const char *program = BUILD(SUBJECT("pthreadpool.c"), "-lpthreadpool");
    const json_t *report = REPORT(0, "run", "--seeds", "200", program);
    rb_test_contains(rb_test_text(report, "warnings.0"), "libpthreadpool.so.0 spins");
    check_caught(BUILD(SUBJECT("pthreadpool.c"), "-DFAULTY", "-lpthreadpool"), "data-race");
}

/* docs/libraries.md has the argument. */
Test(libraries, the_concurrent_queue_races_unless_its_count_acquires) {
    check_caught(BUILD(SUBJECT("concurrent_queue.cpp"), "-O1"), "data-race");

    g_autoptr(GString) header =
        g_string_new(rb_test_read("/usr/include/concurrentqueue/concurrentqueue.h"));
    cr_assert_eq(g_string_replace(header, "Dequeued.fetch_add(1, std::memory_order_release)",
                                  "Dequeued.fetch_add(1, std::memory_order_acq_rel)", 0),
                 1);
    rb_test_expect(0, rb_test_start(WORDS("cp", "-r", "/usr/include/concurrentqueue", ".")));
    rb_test_write("concurrentqueue/concurrentqueue.h", header->str);
    check_clean(BUILD(SUBJECT("concurrent_queue.cpp"), "-O1", "-I."), "500");
}
