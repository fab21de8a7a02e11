/* Criterion tests, most of them faulty, for frameworks.bats to run one at a time. */
#include <criterion/criterion.h>
#include <criterion/logging.h>
#include <pthread.h>
#include <racebench/criterion.h>
#include <stdatomic.h>

static atomic_int ready;
static pthread_t worker;

static void *announce(void *unused) {
    ready = 1;
    return unused;
}

static void *demand_ready(void *unused) {
    cr_assert(ready, "the worker came too early");
    return unused;
}

static void *hope_ready(void *unused) {
    cr_expect_eq(ready, 1);
    return unused;
}

static void race_main_with(void *(*routine)(void *)) {
    pthread_create(&worker, NULL, routine, NULL);
    ready = 1;
    pthread_join(worker, NULL);
}

Test(faulty, assert_in_a_worker) {
    rb_explore(100);
    race_main_with(demand_ready);
}

Test(faulty, expect_in_a_worker) {
    rb_explore(100);
    race_main_with(hope_ready);
}

Test(faulty, one_thread) {
    rb_explore(100);
}

static int fixtures;

static void start_suite(void) {
    fixtures = fixtures * 10 + 1;
}

static void start_worker(void) {
    fixtures = fixtures * 10 + 2;
    pthread_create(&worker, NULL, announce, NULL);
}

static void join_worker(void) {
    pthread_join(worker, NULL);
}

TestSuite(correct, .init = start_suite);

Test(correct, between_fixtures, .init = start_worker, .fini = join_worker) {
    rb_explore(100);
    cr_log_info("logging needs no runner");
    cr_assert_eq(fixtures, 12);
}

Test(correct, not_explored) {
    cr_assert_eq(fixtures, 1);
}
