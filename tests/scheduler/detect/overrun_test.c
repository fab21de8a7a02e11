/* A write by unseen code into a red zone is one heap-overflow, which tells the truth. */
#include "tests/support/support.h"

#include <stdio.h>

TestSuite(overruns, .init = rb_test_enter, .fini = rb_test_leave);

#define UNSEEN "code that racebench does not see wrote at least "
#define KERNEL "the opaque call kernel wrote at least "

static const char *subject(void) {
    return BUILD("tests/scheduler/subjects/overruns.c", "-O1");
}

/* The one finding of a run, in all of whose schedules it shows. */
static const json_t *overflow_in(const json_t *report) {
    cr_assert_eq(rb_test_length(report, "findings"), 1);
    const json_t *finding = rb_test_finding(report, "heap-overflow");
    cr_assert_not_null(finding);
    cr_assert_eq(rb_test_number(finding, "count"), rb_test_number(report, "schedules"));
    cr_assert(rb_test_flag(finding, "replayable"));
    return finding;
}

static const json_t *explore(int status, const char *program, const char *way, long size,
                             long offset, long count) {
    return REPORT(status, "run", "--seeds", "12", "--", program, way, rb_test_format("%ld", size),
                  rb_test_format("%ld", offset), rb_test_format("%ld", count));
}

static const char *message(const char *program, const char *way, long size, long offset,
                           long count) {
    return rb_test_text(overflow_in(explore(1, program, way, size, offset, count)), "message");
}

Test(overruns, an_opaque_call_is_named_with_its_buffer) {
    const char *program = subject();
    for (const char *const *way = WORDS("call", "pool call", "nested"); *way; way++)
        cr_assert_str_eq(message(program, *way, 100, 0, 108),
                         KERNEL "8 bytes past the end of the output, a block of 100 bytes");
    cr_assert_str_eq(message(program, "call", 100, -4, 8),
                     KERNEL "4 bytes before the start of the output, a block of 100 bytes");
}

Test(overruns, other_unseen_code_is_caught_by_a_free_a_later_call_or_the_end) {
    const char *program = subject();
    for (const char *const *way = WORDS("free", "pool", "later call", "leak"); *way; way++)
        cr_assert_str_eq(message(program, *way, 100, 100, 1),
                         UNSEEN "1 byte past the end of the output, a block of 100 bytes");
    cr_assert_str_eq(message(program, "resized", 5000, 5100, 1),
                     UNSEEN "101 bytes past the end of the output, a block of 5,000 bytes");
    const json_t *finding = overflow_in(explore(1, program, "free", 100, 100, 1));
    rb_test_contains(rb_test_text(finding, "locations.0"), "overruns.c:");
}

Test(overruns, one_that_crosses_other_blocks_is_blamed_on_its_own) {
    const char *program = subject();
    for (const char *const *way = WORDS("call", "free", "leak"); *way; way++)
        rb_test_contains(message(program, *way, 100, 0, 200000),
                         "past the end of the output, a block of 100 bytes");
}

Test(overruns, the_last_byte_may_be_written_and_the_next_may_not_whatever_the_size) {
    const char *program = subject();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 24; round++) {
        const char *way = WORDS("call", "free", "pool call", "pool")[round % 4];
        long size = g_rand_int_range(random, 1, 1 << g_rand_int_range(random, 2, 10));
        long skipped = g_rand_int_range(random, 0, 24);
        explore(0, program, way, size, 0, size);
        rb_test_contains(message(program, way, size, size + skipped, 1),
                         rb_test_format(" %ld byte%s past the end of the output, a block of %ld ",
                                        skipped + 1, skipped ? "s" : "", size));
    }
}

Test(overruns, the_real_kernel_of_onednn_is_named_where_it_has_the_fault) {
    if (!RB_HAVE_SCENARIOS) {
        puts("SKIPPED oneDNN's own overrun: this build has no oneDNN");
        cr_skip_test();
    }
    g_autofree char *folder = g_path_get_dirname(RB_DNNL_LIBRARY);
    const char *program =
        BUILD("tests/scheduler/subjects/binary_with_relu.c", "-O1", "-isystem", RB_DNNL_INCLUDE_DIR,
              RB_DNNL_LIBRARY, rb_test_format("-Wl,-rpath,%s", folder));
    g_setenv("OMP_NUM_THREADS", "1", TRUE);
    if (strcmp(rb_test_expect(0, rb_test_start(WORDS(program, "measure")))->out, "0") == 0) {
        RACEBENCH(0, "run", "--seeds", "2", program);
        puts("SKIPPED oneDNN's own overrun: this version has none on this CPU, and none is "
             "reported");
        cr_skip_test();
    }
    const char *text =
        rb_test_text(overflow_in(REPORT(1, "run", "--seeds", "2", program)), "message");
    rb_test_contains(text, "the opaque call binary_add wrote at least ");
    rb_test_contains(text, " bytes past the end of the sum, a block of ");
}
