/* A stored trace keeps working in every later release. Those of released/ were written by version
 * 0.1.0, of programs built by clang 14 with -O1, and only their paths have been edited. They are
 * never recorded again: one that stops replaying shows a broken promise. Nor may the lines that
 * they pass through be edited in tests/programs. */
#include "tests/replay/failure.h"

TestSuite(released, .init = rb_test_enter, .fini = rb_test_leave);

/* The same kind, at the same lines. */
static void expect_same_finding(const json_t *stored, const json_t *report) {
    const json_t *again = rb_test_finding(report, rb_test_text(stored, "kind"));
    cr_assert_not_null(again, "no %s", rb_test_text(stored, "kind"));
    cr_assert(rb_test_flag(again, "replayable"));
    cr_assert_eq(rb_test_length(again, "locations"), rb_test_length(stored, "locations"));
    for (size_t i = 0; i < rb_test_length(stored, "locations"); i++) {
        const char *field = rb_test_format("locations.%zu", i);
        cr_assert(g_str_has_suffix(rb_test_text(again, field), rb_test_text(stored, field)),
                  "at %s, not %s", rb_test_text(again, field), rb_test_text(stored, field));
    }
}

/* At -O0 a program has more events than were recorded, so only the anchors can place its runs. */
static void expect_replay(const char *folder, const char *name) {
    const char *trace =
        rb_test_source(rb_test_format("tests/replay/trace/released/%s.trace.json", name));
    const json_t *stored = rb_test_at(rb_test_parse(rb_test_read(trace)), "finding");
    for (const char *const *level = WORDS("-O1", "-O0"); *level != NULL; level++) {
        const char *program = build_case(rb_test_format("%s/%s.c", folder, name), *level);
        for (const char *const *carrier = WORDS("fiber", "baton"); *carrier != NULL; carrier++)
            expect_same_finding(
                stored, REPORT(1, "replay", trace, "--program", program, "--carrier", *carrier));
    }
}

#define RELEASED(test, folder, name)                                                               \
    Test(released, test) {                                                                         \
        expect_replay(folder, name);                                                               \
    }

/* clang-format off */
RELEASED(a_data_race_replays, "pthread", "fence_publish")
RELEASED(an_assertion_after_one_preemption_replays, "pthread", "lost_update")
RELEASED(an_assertion_after_several_preemptions_replays, "search", "aba_pool")
RELEASED(a_deadlock_replays, "pthread", "lock_order")
RELEASED(a_livelock_replays, "primitives", "spin_handshake")
RELEASED(a_timed_out_wait_replays, "primitives", "timed_out_request")
RELEASED(a_spurious_wake_up_replays, "core", "spurious_wake")
RELEASED(a_reused_address_replays, "core", "reused_address")
RELEASED(random_numbers_replay, "core", "random_heap")
/* clang-format on */
