/* The engine on real threads. tests/scenarios/ has racebench search its schedules too. */
#include "tests/runtime/support.h"

#include <pthread.h>
#include <semaphore.h>

static struct rt_engine *engine;
static struct rt_var *a, *b, *c;

static void start(unsigned workers) {
    engine = rt_engine_create(workers);
    a = rt_var_create();
    b = rt_var_create();
    c = rt_var_create();
}

static void stop(void) {
    rt_var_delete(engine, a, NULL, NULL);
    rt_var_delete(engine, b, NULL, NULL);
    rt_var_delete(engine, c, NULL, NULL);
    rt_engine_destroy(engine);
}

/* A test that runs once on the naive engine and once on the threaded one. */
#define ON_BOTH_ENGINES(name)                                                                      \
    static void name(void);                                                                        \
    Test(naive_engine, name, .fini = stop) {                                                       \
        start(RT_NAIVE);                                                                           \
        name();                                                                                    \
    }                                                                                              \
    Test(threaded_engine, name, .fini = stop) {                                                    \
        start(3);                                                                                  \
        name();                                                                                    \
    }                                                                                              \
    static void name(void)

/* `run` gets the address of `pointer`. Either variable may be NULL. */
static void push(bool (*run)(void *, struct rt_error *), const void *pointer, struct rt_var *read,
                 struct rt_var *write) {
    rt_engine_push(engine, &(struct rt_task){.run = run,
                                             .argument = &pointer,
                                             .argument_size = sizeof pointer,
                                             .reads = &read,
                                             .read_count = read != NULL,
                                             .writes = &write,
                                             .write_count = write != NULL});
}

static bool increment(void *argument, struct rt_error *failure) {
    (void)failure;
    ++**(int **)argument;
    return true;
}

static bool fail_with(void *argument, struct rt_error *failure) {
    return rt_fail(failure, "%s", *(const char **)argument);
}

enum { CELLS = 5, LISTED = 3 };

/* Folds the cells that it reads into those that it writes, so any wrong order changes them. */
struct mix {
    uint64_t *cells;
    int reads[LISTED], writes[LISTED];
    size_t read_count, write_count;
};

static bool run_mix(void *argument, struct rt_error *failure) {
    (void)failure;
    const struct mix *mix = argument;
    uint64_t sum = 1;
    for (size_t i = 0; i < mix->read_count; i++)
        sum = sum * 31 + mix->cells[mix->reads[i]];
    for (size_t i = 0; i < mix->write_count; i++)
        mix->cells[mix->writes[i]] = mix->cells[mix->writes[i]] * 1000003 + sum;
    return true;
}

ON_BOTH_ENGINES(a_random_program_gives_its_sequential_result) {
    uint64_t cells[CELLS] = {0};
    uint64_t expected[CELLS] = {0};
    struct rt_var *vars[CELLS] = {a, b, c, rt_var_create(), rt_var_create()};
    for (int step = 0; step < 5000; step++) {
        struct mix mix = {.cells = cells};
        mix.read_count = (size_t)draw(0, LISTED);
        mix.write_count = (size_t)draw(0, 2);
        struct rt_var *reads[LISTED];
        struct rt_var *writes[LISTED];
        for (int i = 0; i < LISTED; i++) { /* with repeats, within a list and across the two */
            reads[i] = vars[mix.reads[i] = draw(0, CELLS - 1)];
            writes[i] = vars[mix.writes[i] = draw(0, CELLS - 1)];
        }
        rt_engine_push(engine, &(struct rt_task){run_mix, NULL, &mix, sizeof mix, reads,
                                                 mix.read_count, writes, mix.write_count});
        mix.cells = expected;
        run_mix(&mix, &error);
    }
    rt_var_delete(engine, vars[3], NULL, NULL);
    rt_var_delete(engine, vars[4], NULL, NULL);
    must(rt_engine_wait_all(engine, &error));
    cr_expect_arr_eq(cells, expected, sizeof cells);
}

static bool meet(void *argument, struct rt_error *failure) {
    (void)failure;
    pthread_barrier_wait(*(pthread_barrier_t **)argument);
    return true;
}

/* If they took turns, the first would wait at the barrier until the test timed out. */
Test(threaded_engine, readers_of_one_variable_run_together, .fini = stop) {
    start(3);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 3);
    for (int i = 0; i < 3; i++)
        push(meet, &barrier, a, NULL);
    cr_expect(rt_engine_wait_all(engine, &error));
}

static bool note_thread(void *argument, struct rt_error *failure) {
    (void)failure;
    **(pthread_t **)argument = pthread_self();
    return true;
}

Test(naive_engine, an_operation_runs_at_once_in_the_caller, .fini = stop) {
    start(RT_NAIVE);
    pthread_t runner = 0;
    push(note_thread, &runner, NULL, a);
    cr_expect(pthread_equal(runner, pthread_self()));
}

ON_BOTH_ENGINES(an_error_travels_along_dependencies_to_the_waiter) {
    int ran = 0;
    push(fail_with, "the disk is full", NULL, a);
    push(increment, &ran, a, b);
    push(increment, &ran, b, b);
    must_fail(rt_engine_wait_for(engine, b, &error), "the disk is full");
    must_fail(rt_engine_wait_for(engine, a, &error), "the disk is full");
    must(rt_engine_wait_for(engine, c, &error));
    cr_expect_eq(ran, 0);
}

ON_BOTH_ENGINES(overwriting_a_variable_clears_its_error) {
    int ran = 0;
    push(fail_with, "stale", NULL, a);
    push(increment, &ran, NULL, a);
    must(rt_engine_wait_for(engine, a, &error));
    cr_expect_eq(ran, 1);
}

ON_BOTH_ENGINES(waiting_for_all_reports_the_first_error_once) {
    push(fail_with, "first", NULL, a);
    must_fail(rt_engine_wait_for(engine, a, &error), "first");
    push(fail_with, "second", NULL, a);
    must_fail(rt_engine_wait_all(engine, &error), "first");
    push(fail_with, "skipped", a, b);
    must(rt_engine_wait_all(engine, &error));
}

static bool read_version(void *argument, struct rt_error *failure) {
    (void)failure;
    **(uint64_t **)argument = rt_var_version(a);
    return true;
}

ON_BOTH_ENGINES(the_version_counts_writes_but_not_reads) {
    uint64_t version = 0;
    push(NULL, NULL, NULL, a);
    push(NULL, NULL, a, b);
    push(NULL, NULL, a, a);
    push(read_version, &version, a, NULL);
    push(NULL, NULL, NULL, a);
    must(rt_engine_wait_all(engine, &error));
    cr_expect_eq(version, 2);
}

static struct {
    sem_t started;
    struct rt_operation *operation;
    const struct rt_error *outcome;
    int value;
} device;

static void start_on_device(void *argument, struct rt_operation *operation) {
    (void)argument;
    device.operation = operation;
    sem_post(&device.started);
}

static void *run_device(void *unused) {
    sem_wait(&device.started);
    device.value *= 10;
    rt_operation_finish(device.operation, device.outcome);
    return unused;
}

/* Multiplies 4 by 10 on another thread, then adds 1. */
static bool use_device(const struct rt_error *outcome) {
    sem_init(&device.started, 0, 0);
    device.value = 4;
    device.outcome = outcome;
    pthread_t thread;
    pthread_create(&thread, NULL, run_device, NULL);
    rt_engine_push(engine,
                   &(struct rt_task){.start = start_on_device, .writes = &a, .write_count = 1});
    push(increment, &device.value, a, b);
    bool succeeded = rt_engine_wait_for(engine, b, &error);
    pthread_join(thread, NULL);
    return succeeded;
}

ON_BOTH_ENGINES(an_asynchronous_operation_holds_its_variables_until_it_finishes) {
    must(use_device(NULL));
    cr_expect_eq(device.value, 41);
}

ON_BOTH_ENGINES(an_asynchronous_operation_can_fail) {
    must_fail(use_device(&(struct rt_error){"the device is gone"}), "the device is gone");
    cr_expect_eq(device.value, 40);
}

static bool count_down(void *argument, struct rt_error *failure) {
    (void)failure;
    int *left = *(int **)argument;
    if (*left > 1)
        push(count_down, left, NULL, a);
    --*left; /* after the push, so the next operation must not have run yet */
    return true;
}

ON_BOTH_ENGINES(an_operation_may_push_others_without_deepening_the_stack) {
    int left = 100000;
    push(count_down, &left, NULL, a);
    must(rt_engine_wait_all(engine, &error));
    cr_expect_eq(left, 0);
}

static bool wait_inside(void *argument, struct rt_error *failure) {
    (void)argument;
    return rt_engine_wait_for(engine, a, failure);
}

ON_BOTH_ENGINES(waiting_inside_an_operation_is_an_error_not_a_deadlock) {
    push(wait_inside, NULL, NULL, a);
    must_fail(rt_engine_wait_for(engine, a, &error),
              "an operation cannot wait for the engine; push the rest of its work");
}

static void negate(void *resource) {
    *(int *)resource *= -1;
}

ON_BOTH_ENGINES(deletion_waits_for_readers_and_ignores_errors) {
    int count = 0;
    struct rt_var *doomed = rt_var_create();
    for (int i = 0; i < 100; i++)
        push(increment, &count, doomed, a);
    push(fail_with, "broken", NULL, doomed);
    rt_var_delete(engine, doomed, negate, &count);
    must_fail(rt_engine_wait_all(engine, &error), "broken");
    cr_expect_eq(count, -100);
}

Test(threaded_engine, shutdown_finishes_what_was_pushed) {
    start(3);
    int count = 0;
    for (int i = 0; i < 1000; i++)
        push(increment, &count, a, b);
    stop();
    cr_expect_eq(count, 1000);
}

static void *push_crosswise(void *count) {
    for (int i = 0; i < 1000; i++)
        push(increment, count, i % 2 ? a : b, i % 2 ? b : a);
    return NULL;
}

ON_BOTH_ENGINES(threads_may_push_on_the_same_variables_in_any_order) {
    int count = 0;
    pthread_t other;
    pthread_create(&other, NULL, push_crosswise, &count);
    push_crosswise(&count);
    pthread_join(other, NULL);
    must(rt_engine_wait_all(engine, &error));
    cr_expect_eq(count, 2000);
}
