/* Exhaustive search against the axioms of RC11, on seeded random litmus tests.
 * RACEBENCH_LITMUS_TESTS overrides their number. */
#include "tests/scheduler/memory/rc11.h"
#include "tests/support/support.h"

#include <stdlib.h>

/* One search runs a batch. The usual number is enough to fail without any one rule of
 * detect/builtin/stale_load.c. */
enum { BATCH = 50, USUAL_TESTS = 600 };

TestSuite(litmus, .init = rb_test_enter, .fini = rb_test_leave);

/* ---- Tests ---- */

#define PICK(random, ...)                                                                          \
    ((const uint8_t[]){__VA_ARGS__}[g_rand_int_range(random, 0, sizeof(uint8_t[]){__VA_ARGS__})])

enum {
    RELAXED = __ATOMIC_RELAXED,
    ACQUIRE = __ATOMIC_ACQUIRE,
    RELEASE = __ATOMIC_RELEASE,
    ACQ_REL = __ATOMIC_ACQ_REL,
    SEQ_CST = __ATOMIC_SEQ_CST
};

static uint8_t draw_order(GRand *random, enum litmus_action action) {
    switch (action) {
    case LOAD:
        return PICK(random, RELAXED, ACQUIRE, SEQ_CST);
    case STORE:
        return PICK(random, RELAXED, RELEASE, SEQ_CST);
    case FENCE:
        return PICK(random, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST, SEQ_CST, SEQ_CST);
    default:
        return PICK(random, RELAXED, RELAXED, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST, SEQ_CST);
    }
}

static void add_step(struct litmus *test, GRand *random, uint8_t action, int object) {
    struct litmus_step step = {test->thread_count, action, (uint8_t)object,
                               .order = draw_order(random, action)};
    /* A compiler may strengthen a failure's order that is not the one that C++11 would derive. */
    step.failure_order = step.order == RELEASE   ? RELAXED
                         : step.order == ACQ_REL ? ACQUIRE
                                                 : step.order;
    for (int i = 0; i < test->step_count; i++)
        if (test->steps[i].object == object && test->steps[i].action != LOAD &&
            g_rand_boolean(random))
            step.expected = (uint8_t)(i + 1);
    if (test->step_count < LITMUS_STEPS)
        test->steps[test->step_count++] = step;
}

/* Weak outcomes come from cycles, so each thread mostly begins where the one before it ended. */
static struct litmus draw_test(GRand *random) {
    struct litmus test = {0};
    int threads = PICK(random, 2, 2, 2, 3, 3, 3, 4),
        objects = threads > 2 ? PICK(random, 2, 2, 3) : 2;
    for (int object = 0; test.thread_count < threads; test.thread_count++) {
        int accesses = threads == 2   ? PICK(random, 2, 2, 3)
                       : threads == 3 ? PICK(random, 1, 2, 2, 2)
                                      : PICK(random, 1, 2);
        for (int i = 0; i < accesses; i++) {
            if (i > 0 && PICK(random, true, false, false))
                add_step(&test, random, FENCE, 0);
            object = (object + (i > 0 && PICK(random, 1, 1, 1, 0))) % objects;
            add_step(
                &test, random,
                PICK(random, LOAD, LOAD, LOAD, LOAD, STORE, STORE, STORE, EXCHANGE, SWAP_IF_EQUAL),
                object);
        }
    }
    return test;
}

static const char *describe(const struct litmus *test, uint64_t outcome) {
    static const char *const actions[] = {"load", "store", "exchange", "swap-if-equal", "fence"};
    static const char *const orders[] = {"relaxed", "", "acquire", "release", "acq_rel", "seq_cst"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < test->step_count; i++) {
        const struct litmus_step *step = &test->steps[i];
        g_string_append_printf(text, "%d: thread %d %s %s of %c, expects %d, reads %d\n", i + 1,
                               step->thread, orders[step->order], actions[step->action],
                               'x' + step->object, step->expected, (int)(outcome >> 4 * i & 15));
    }
    return rb_test_format("%sfinally z, y, x = %03x", text->str,
                          (int)(outcome >> 4 * LITMUS_STEPS));
}

/* ---- The comparison ---- */

struct tally {
    size_t outcomes[RC11_CLASSES];
    long long schedules;
};

/* `least` is the lowest class whose outcomes must show. */
static void compare(const struct litmus *test, GHashTable *produced, enum rc11_class least,
                    struct tally *tally) {
    g_autoptr(GHashTable) allowed = rc11_outcomes(test);
    GHashTableIter iterator;
    void *outcome, *class;
    for (g_hash_table_iter_init(&iterator, produced);
         g_hash_table_iter_next(&iterator, &outcome, NULL);)
        cr_expect_geq(GPOINTER_TO_SIZE(g_hash_table_lookup(allowed, outcome)), least,
                      "this outcome must not be produced:\n%s",
                      describe(test, GPOINTER_TO_SIZE(outcome)));
    for (g_hash_table_iter_init(&iterator, allowed);
         g_hash_table_iter_next(&iterator, &outcome, &class);) {
        tally->outcomes[GPOINTER_TO_SIZE(class)]++;
        cr_expect(GPOINTER_TO_SIZE(class) < least || g_hash_table_contains(produced, outcome),
                  "this outcome is missing:\n%s", describe(test, GPOINTER_TO_SIZE(outcome)));
    }
}

static void check_batch(const char *program, const char *model, GRand *random,
                        struct tally *tally) {
    struct litmus tests[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        tests[i] = draw_test(random);
    cr_assert(g_file_set_contents("tests", (const char *)tests, sizeof tests, NULL));
    const json_t *report =
        REPORT(0, "run", "--scheduler", "exhaustive", "--memory-model", model, "--seeds",
               "100000000", program, "tests", rb_test_write("results", ""));
    cr_assert(rb_test_flag(report, "complete"), "%s", rb_test_warnings(report));
    tally->schedules += rb_test_number(report, "schedules");

    g_autofree struct litmus_result *results = NULL;
    size_t size = 0;
    cr_assert(g_file_get_contents("results", (char **)&results, &size, NULL));
    for (size_t test = 0; test < BATCH; test++) {
        g_autoptr(GHashTable) produced = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < size / sizeof *results; i++)
            if (results[i].test == test)
                g_hash_table_add(produced, GSIZE_TO_POINTER(results[i].outcome));
        compare(&tests[test], produced,
                strcmp(model, "sc") == 0 ? RC11_SEQUENTIAL : RC11_NEEDS_STALE_LOAD, tally);
    }
}

static struct tally check_tests(const char *model, long count) {
    const char *program =
        BUILD("tests/scheduler/memory/subjects/litmus.c", "-O1", "-I", rb_test_source("."));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct tally tally = {0};
    for (long done = 0; done < count; done += BATCH)
        check_batch(program, model, random, &tally);
    cr_log_info(
        "%s: %ld tests, %lld schedules; outcomes: %zu sequential, %zu with stale loads, %zu "
        "that reorder stores and %zu seq_cst",
        model, count, tally.schedules, tally.outcomes[RC11_SEQUENTIAL],
        tally.outcomes[RC11_NEEDS_STALE_LOAD], tally.outcomes[RC11_REORDERS_STORES],
        tally.outcomes[RC11_REORDERS_SEQ_CST]);
    return tally;
}

Test(litmus, the_outcomes_are_those_of_rc11_but_for_the_stated_classes) {
    const char *count = g_getenv("RACEBENCH_LITMUS_TESTS");
    struct tally tally = check_tests("c11", count ? strtol(count, NULL, 10) : USUAL_TESTS);
    cr_assert_gt(tally.outcomes[RC11_NEEDS_STALE_LOAD], 0);
}

Test(litmus, under_sc_the_outcomes_are_the_sequential_ones) {
    cr_assert_gt(check_tests("sc", BATCH).outcomes[RC11_NEEDS_STALE_LOAD], 0);
}

/* ---- The checker itself, on tests whose answers are in the paper ---- */

static enum rc11_class class_of(struct litmus test, uint64_t outcome) {
    g_autoptr(GHashTable) outcomes = rc11_outcomes(&test);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(outcomes, GSIZE_TO_POINTER(outcome)));
}

#define STEP(thread, action, object, strength)                                                     \
    { thread, action, object, .order = (strength) }

static enum rc11_class store_buffering(uint8_t store, uint8_t fence, uint8_t load) {
    struct litmus test = {2,
                          6,
                          {STEP(0, STORE, 0, store), STEP(0, FENCE, 0, fence),
                           STEP(0, LOAD, 1, load), STEP(1, STORE, 1, store),
                           STEP(1, FENCE, 0, fence), STEP(1, LOAD, 0, load)}};
    return class_of(test, litmus_final(0, 1) | litmus_final(1, 4));
}

static enum rc11_class message_passing(uint8_t store, uint8_t load) {
    struct litmus test = {2,
                          4,
                          {STEP(0, STORE, 0, RELAXED), STEP(0, STORE, 1, store),
                           STEP(1, LOAD, 1, load), STEP(1, LOAD, 0, RELAXED)}};
    return class_of(test, litmus_read(2, 2) | litmus_final(0, 1) | litmus_final(1, 2));
}

static enum rc11_class independent_reads(uint8_t first_load) {
    struct litmus test = {4,
                          6,
                          {STEP(0, STORE, 0, SEQ_CST), STEP(1, STORE, 1, SEQ_CST),
                           STEP(2, LOAD, 0, first_load), STEP(2, LOAD, 1, SEQ_CST),
                           STEP(3, LOAD, 1, first_load), STEP(3, LOAD, 0, SEQ_CST)}};
    return class_of(test, litmus_read(2, 1) | litmus_read(4, 2) | litmus_final(0, 1) |
                              litmus_final(1, 2));
}

static enum rc11_class two_plus_two_writes(uint8_t order) {
    struct litmus test = {2,
                          4,
                          {STEP(0, STORE, 0, order), STEP(0, STORE, 1, order),
                           STEP(1, STORE, 1, order), STEP(1, STORE, 0, order)}};
    return class_of(test, litmus_final(0, 1) | litmus_final(1, 3));
}

Test(litmus, the_checker_gives_the_known_answers) {
    cr_expect_eq(store_buffering(SEQ_CST, ACQ_REL, SEQ_CST), RC11_FORBIDDEN);
    cr_expect_eq(store_buffering(RELAXED, SEQ_CST, RELAXED), RC11_FORBIDDEN);
    cr_expect_eq(store_buffering(SEQ_CST, ACQ_REL, ACQUIRE), RC11_NEEDS_STALE_LOAD);
    cr_expect_eq(message_passing(RELEASE, ACQUIRE), RC11_FORBIDDEN);
    cr_expect_eq(message_passing(RELEASE, RELAXED), RC11_NEEDS_STALE_LOAD);
    cr_expect_eq(independent_reads(SEQ_CST), RC11_FORBIDDEN);
    cr_expect_eq(independent_reads(ACQUIRE), RC11_REORDERS_SEQ_CST);
    cr_expect_eq(two_plus_two_writes(SEQ_CST), RC11_FORBIDDEN);
    cr_expect_eq(two_plus_two_writes(RELEASE), RC11_REORDERS_STORES);
}
