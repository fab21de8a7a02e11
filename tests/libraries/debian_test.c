/* Small programs over concurrent code from Debian. RACEBENCH_TEST_SEEDS overrides their seeds. */
#include "tests/support/support.h"

#define SUBJECT(name) "tests/libraries/subjects/" name
/* These schedules are long, and a loaded machine must not turn one into a `timeout` finding. */
#define UNTIMED "--timeout=0"

TestSuite(libraries, .init = rb_test_enter, .fini = rb_test_leave);

/* Only a sample of real time finds a prebuilt library's spin, so that warning may or may not come.
 */
static void check_no_warning(const json_t *report) {
    for (size_t i = 0; i < rb_test_length(report, "warnings"); i++)
        rb_test_contains(rb_test_text(report, rb_test_format("warnings.%zu", i)),
                         "spins on atomics that racebench cannot see");
}

/* Returns the report. */
static const json_t *check_clean(const char *program, const char *seeds) {
    seeds = g_getenv("RACEBENCH_TEST_SEEDS") ?: seeds;
    const json_t *first = REPORT(0, "run", UNTIMED, "--seeds", seeds, "--jobs", "1", program);
    const json_t *second = REPORT(0, "run", UNTIMED, "--seeds", seeds, "--jobs", "2", program);
    check_no_warning(first);
    cr_assert_str_eq(rb_test_text(first, "digest"), rb_test_text(second, "digest"));
    return first;
}

static void check_caught(const char *program, const char *kind) {
    const char *other = strcmp(kind, "assertion") == 0 ? "data-race" : "assertion";
    const json_t *finding =
        rb_test_finding(REPORT(1, "run", UNTIMED, "--fail-fast", "--ignore", other, program), kind);
    cr_assert_not_null(finding, "no %s", kind);
    RACEBENCH(1, "replay", rb_test_text(finding, "trace"));
}

static void check_twins(const char *source, const char *library, const char *seeds,
                        const char *kind) {
    check_clean(BUILD(source, "-O1", library), seeds);
    check_caught(BUILD(source, "-O1", "-DFAULTY", library), kind);
}

/* For a subject that makes a file or binds a port, and whose twin fails an assertion. */
static void check_private_twins(const char *source, const char *library) {
#define RUN_PRIVATE(status, ...)                                                                   \
    REPORT(status, "run", UNTIMED, "--private", "--jobs", "2", __VA_ARGS__)
    const char *seeds = g_getenv("RACEBENCH_TEST_SEEDS") ?: "1000";
    check_no_warning(RUN_PRIVATE(0, "--seeds", seeds, BUILD(source, "-O1", library)));
    const json_t *report = RUN_PRIVATE(1, "--fail-fast", BUILD(source, "-O1", "-DFAULTY", library));
    const json_t *finding = rb_test_finding(report, "assertion");
    cr_assert_not_null(finding, "no assertion");
    const json_t *replay = REPORT(1, "replay", rb_test_text(finding, "trace"));
    cr_assert_str_eq(rb_test_text(replay, "findings.0.key"), rb_test_text(finding, "key"));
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

Test(libraries, sqlite_is_clean_and_an_update_outside_a_transaction_is_caught) {
    check_private_twins(SUBJECT("sqlite_connections.c"), "-lsqlite3");
}

Test(libraries, libuv_is_clean_and_a_reply_taken_for_one_read_is_caught) {
    check_private_twins(SUBJECT("libuv_echo.c"), "-luv");
}

Test(libraries, concurrency_kits_locks_are_seen) {
    check_twins(SUBJECT("ck_locks.c"), NULL, "500", "data-race");
}

Test(libraries, pthreadpool_is_clean_and_named_as_unseen) {
    const json_t *report = check_clean(BUILD(SUBJECT("pthreadpool.c"), "-lpthreadpool"), "200");
    cr_assert_str_eq(rb_test_text(report, "uninstrumented.0"), "libpthreadpool.so.0");
    rb_test_contains(rb_test_assumption(report, "hidden-order"), "libpthreadpool.so.0");
    check_caught(BUILD(SUBJECT("pthreadpool.c"), "-DFAULTY", "-lpthreadpool"), "data-race");
}

/* docs/libraries.md has the argument. */
Test(libraries, the_concurrent_queue_races_unless_its_count_acquires) {
    check_caught(BUILD(SUBJECT("concurrent_queue.cpp"), "-O1"), "data-race");

    rb_test_expect(0, rb_test_start(WORDS("cp", "-r", "/usr/include/concurrentqueue", ".")));
    const char *header = "concurrentqueue/concurrentqueue.h";
    rb_test_write(header, rb_test_replace(rb_test_read(header),
                                          "Dequeued.fetch_add(1, std::memory_order_release)",
                                          "Dequeued.fetch_add(1, std::memory_order_acq_rel)"));
    check_clean(BUILD(SUBJECT("concurrent_queue.cpp"), "-O1", "-I."), "500");
}
