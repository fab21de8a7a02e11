/* The threaded engine's promises, under many schedules. The operations use plain variables, so an
 * order that the engine fails to keep is a data race even where the result happens to be right. */
#include "runtime/engine/engine.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <racebench/criterion.h>
#include <stdlib.h>

enum { SEEDS = 250, WORKERS = 2 };

static struct rt_engine *engine;
static struct rt_var *left, *right;
static int value;
static struct rt_error error;

static void start(void) {
    engine = rt_engine_create(WORKERS);
    left = rt_var_create();
    right = rt_var_create();
}

static void stop(void) {
    rt_var_delete(engine, left, NULL, NULL);
    rt_var_delete(engine, right, NULL, NULL);
    rt_engine_destroy(engine);
}

TestSuite(engine, .init = start, .fini = stop, .timeout = 600);

typedef bool operation(void *number, struct rt_error *failure);

/* Either variable may be NULL. */
static void push(operation *run, int number, struct rt_var *read, struct rt_var *written) {
    rt_engine_push(engine, &(struct rt_task){.run = run,
                                             .argument = &number,
                                             .argument_size = sizeof number,
                                             .reads = &read,
                                             .read_count = read != NULL,
                                             .writes = &written,
                                             .write_count = written != NULL});
}

static bool append(void *digit, struct rt_error *failure) {
    (void)failure;
    value = value * 10 + *(int *)digit;
    return true;
}

static bool check(void *expected, struct rt_error *failure) {
    (void)failure;
    cr_assert_eq(value, *(int *)expected, "a reader saw %d, not %d", value, *(int *)expected);
    return true;
}

static int final_value(void) {
    cr_assert(rt_engine_wait_all(engine, &error), "%s", error.message);
    return value;
}

Test(engine, readers_see_the_write_before_them_and_not_the_one_after) {
    rb_explore(SEEDS);
    push(append, 1, NULL, left);
    push(check, 1, left, NULL);
    push(check, 1, left, NULL);
    push(append, 2, NULL, left);
    push(check, 12, left, NULL);
    cr_assert(rt_engine_wait_for(engine, left, &error));
    cr_assert_eq(value, 12);
}

static void *push_right_to_left(void *unused) {
    push(append, 2, right, left);
    return unused;
}

Test(engine, two_threads_may_push_on_the_same_variables_in_opposite_orders) {
    rb_explore(SEEDS);
    pthread_t other;
    pthread_create(&other, NULL, push_right_to_left, NULL);
    push(append, 1, left, right);
    pthread_join(other, NULL);
    int result = final_value();
    cr_assert(result == 12 || result == 21, "the value is %d", result);
}

static bool append_and_push(void *digit, struct rt_error *failure) {
    if (*(int *)digit < 3)
        push(append_and_push, *(int *)digit + 1, NULL, left);
    return append(digit, failure);
}

Test(engine, waiting_for_all_covers_what_operations_push) {
    rb_explore(SEEDS);
    push(append_and_push, 1, NULL, left);
    cr_assert_eq(final_value(), 123);
}

static void *finish_later(void *pending) {
    value = 7;
    rt_operation_finish(pending, NULL);
    return NULL;
}

static void start_device(void *unused, struct rt_operation *pending) {
    (void)unused;
    pthread_t thread;
    pthread_create(&thread, NULL, finish_later, pending);
    pthread_detach(thread);
}

Test(engine, an_asynchronous_operation_holds_its_variable_until_it_finishes) {
    rb_explore(SEEDS);
    rt_engine_push(engine,
                   &(struct rt_task){.start = start_device, .writes = &left, .write_count = 1});
    push(append, 1, NULL, left);
    cr_assert_eq(final_value(), 71);
}

static bool fail(void *number, struct rt_error *failure) {
    return rt_fail(failure, "fault %d", *(int *)number);
}

Test(engine, an_error_skips_its_readers_and_reaches_the_waiter) {
    rb_explore(SEEDS);
    push(fail, 5, NULL, left);
    push(append, 1, left, right);
    cr_assert_not(rt_engine_wait_for(engine, right, &error));
    cr_assert_str_eq(error.message, "fault 5");
    cr_assert_eq(value, 0);
}

Test(engine, the_first_error_is_that_of_the_earlier_write) {
    rb_explore(SEEDS);
    push(fail, 1, NULL, left);
    push(fail, 2, NULL, left);
    cr_assert_not(rt_engine_wait_all(engine, &error));
    cr_assert_str_eq(error.message, "fault 1");
}

static int *resource;

static bool check_resource(void *expected, struct rt_error *failure) {
    (void)failure;
    cr_assert_eq(*resource, *(int *)expected);
    return true;
}

Test(engine, deletion_waits_for_earlier_readers) {
    rb_explore(SEEDS);
    struct rt_var *var = rt_var_create();
    resource = rt_allocate(1, sizeof *resource);
    *resource = 4;
    push(check_resource, 4, var, NULL);
    push(check_resource, 4, var, NULL);
    rt_var_delete(engine, var, free, resource);
}
