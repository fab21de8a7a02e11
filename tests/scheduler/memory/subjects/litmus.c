/* usage: litmus TESTS RESULTS
 * Runs one of the tests in the first file, and appends its result to the second. */
#include "tests/scheduler/memory/litmus.h"

#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <racebench/racebench.h>
#include <stdbool.h>
#include <unistd.h>

static struct litmus tests[256];
static const struct litmus *test;
static int objects[LITMUS_OBJECTS];

static int take_step(const struct litmus_step *step, int value) {
    int *object = &objects[step->object], seen = step->expected;
    switch (step->action) {
    case LOAD:
        return __atomic_load_n(object, step->order);
    case STORE:
        __atomic_store_n(object, value, step->order);
        return 0;
    case EXCHANGE:
        return __atomic_exchange_n(object, value, step->order);
    case SWAP_IF_EQUAL:
        __atomic_compare_exchange_n(object, &seen, value, false, step->order, step->failure_order);
        return seen;
    default:
        __atomic_thread_fence(step->order);
        return 0;
    }
}

static void *run(void *thread) {
    uint64_t outcome = 0;
    for (int i = 0; i < test->step_count; i++)
        if (test->steps[i].thread == (uintptr_t)thread)
            outcome |= litmus_read(i, take_step(&test->steps[i], i + 1));
    return (void *)outcome;
}

int main(int count, char **arguments) {
    assert(count == 3);
    ssize_t size = read(open(arguments[1], O_RDONLY), tests, sizeof tests);
    rb_snapshot();
    struct litmus_result result = {.test = rb_random((uint32_t)((size_t)size / sizeof *tests))};
    test = &tests[result.test];

    pthread_t threads[LITMUS_THREADS];
    for (uintptr_t i = 0; i < test->thread_count; i++)
        pthread_create(&threads[i], NULL, run, (void *)i);
    for (int i = 0; i < test->thread_count; i++) {
        void *outcome;
        pthread_join(threads[i], &outcome);
        result.outcome |= (uint64_t)outcome;
    }
    for (int i = 0; i < LITMUS_OBJECTS; i++)
        result.outcome |= litmus_final(i, objects[i]);
    return write(open(arguments[2], O_WRONLY | O_APPEND), &result, sizeof result) != sizeof result;
}
