#include "scenarios/support/support.h"

#include <assert.h>
#include <pthread.h>
#include <string.h>

/* Set for the run on the naive engine, in which clients take turns on the main thread. */
static bool rehearsing;

void rb_require(bool succeeded, const struct rt_error *error) {
    if (!succeeded)
        rb_wrong_result("the runtime failed: %s", error->message);
}

void rb_draw_values(float *values, size_t count, unsigned seed) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(rand_r(&seed) % 7 - 3);
}

struct rt_array *rb_array(struct rt_runtime *runtime, const char *name, struct rt_shape shape,
                          enum rt_layout layout, const float *values) {
    struct rt_error error;
    struct rt_array *array =
        rt_array_create(runtime, name, &(struct rt_tensor){shape, RT_F32, layout}, values, &error);
    rb_require(array, &error);
    return array;
}

struct rt_array *rb_input(struct rt_runtime *runtime, const char *name, struct rt_shape shape,
                          enum rt_layout layout, unsigned seed) {
    size_t count = rt_shape_elements(&shape);
    float *values = rt_allocate(count, sizeof *values);
    rb_draw_values(values, count, seed);
    struct rt_array *array = rb_array(runtime, name, shape, layout, values);
    free(values);
    return array;
}

struct rt_array *rb_apply(struct rt_op op, const struct rt_array *const inputs[], size_t count) {
    struct rt_error error;
    struct rt_array *output = rt_apply(op, inputs, count, &error);
    rb_require(output, &error);
    return output;
}

void rb_apply_into(const struct rt_array *output, struct rt_op op,
                   const struct rt_array *const inputs[], size_t count) {
    struct rt_error error;
    rb_require(rt_apply_into(output, op, inputs, count, &error), &error);
}

struct rt_cached_graph *rb_compile(struct rt_runtime *runtime, struct rt_graph *graph,
                                   rt_node output) {
    rt_graph_output(graph, output);
    struct rt_error error;
    struct rt_cached_graph *cached = rt_cached_graph_create(runtime, graph, &error);
    rb_require(cached, &error);
    rt_graph_clear(graph);
    return cached;
}

struct rt_array *rb_call(struct rt_cached_graph *graph, const struct rt_array *const inputs[],
                         size_t count) {
    struct rt_error error;
    struct rt_array *output = NULL;
    rb_require(rt_cached_graph_call(graph, inputs, count, &output, &error), &error);
    return output;
}

rt_node rb_constant(struct rt_graph *graph, struct rt_runtime *runtime, const char *name,
                    struct rt_shape shape, unsigned seed) {
    struct rt_array *array = rb_input(runtime, name, shape, RT_PLAIN, seed);
    rt_node node = rt_graph_constant(graph, array);
    rt_array_release(array);
    return node;
}

void rb_release(struct rt_array *const arrays[], size_t count) {
    for (size_t i = 0; i < count; i++)
        rt_array_release(arrays[i]);
}

struct difference {
    size_t count, first;
    double checksum;
};

/* Compares numbers, not bits: whether a product is 0 or -0 depends on the kernel. The loop is kept
 * from the scheduler, since it touches only the caller's copy and the oracle, which never changes.
 */
static struct difference compare(const float *actual, const float *expected, size_t count) {
    struct difference difference = {0};
    rb_opaque_begin("compare", NULL, 0);
    if (memcmp(actual, expected, count * sizeof *actual) != 0) {
        for (size_t i = 0; i < count; i++) {
            if (actual[i] != expected[i] && difference.count++ == 0)
                difference.first = i;
            difference.checksum += (double)actual[i] * (double)(i + 1);
        }
    }
    rb_opaque_end();
    return difference;
}

void rb_check(struct rb_oracle *oracle, const char *name, const struct rt_array *result) {
    size_t count = rt_shape_elements(&result->shape);
    float *actual = rt_reallocate(NULL, count, sizeof *actual);
    struct rt_error error;
    rb_require(rt_array_read(result, actual, count * sizeof *actual, &error), &error);
    if (!oracle->values) {
        oracle->values = actual;
        return;
    }
    struct difference difference = compare(actual, oracle->values, count);
    size_t first = difference.first;
    if (difference.count > 0) /* adding zero turns -0 into 0 */
        rb_wrong_result("%s: %zu of %zu values differ; value %zu is %g, not %g; checksum %.0f",
                        name, difference.count, count, first, actual[first] + 0.0,
                        oracle->values[first] + 0.0, difference.checksum);
    free(actual);
}

struct client {
    pthread_t thread;
    void (*run)(int index);
    int index;
};

static void *run_client(void *argument) {
    static const char *const names[RB_MAX_CLIENTS] = {"client 1", "client 2", "client 3",
                                                      "client 4"};
    const struct client *client = argument;
    rb_name_thread(names[client->index]);
    client->run(client->index);
    return NULL;
}

void rb_run_clients(int count, void (*client)(int index)) {
    assert(count <= RB_MAX_CLIENTS);
    if (rehearsing) {
        for (int i = 0; i < count; i++)
            client(i);
        return;
    }
    struct client clients[RB_MAX_CLIENTS];
    for (int i = 0; i < count; i++) {
        clients[i] = (struct client){.run = client, .index = i};
        if (pthread_create(&clients[i].thread, NULL, run_client, &clients[i]) != 0)
            rt_die("cannot start a client thread");
    }
    for (int i = 0; i < count; i++)
        pthread_join(clients[i].thread, NULL);
}

static void finish(const struct rb_scenario *scenario, struct rt_runtime *runtime) {
    struct rt_error error;
    rb_require(rt_engine_wait_all(runtime->engine, &error), &error);
    if (!scenario->skips_shutdown)
        rt_runtime_destroy(runtime);
}

int rb_scenario_main(struct rb_scenario scenario) {
    struct rt_runtime *runtime = rt_runtime_create(RT_NAIVE);
    rehearsing = true;
    scenario.prepare(runtime);
    (scenario.reference ? scenario.reference : scenario.run)();
    rehearsing = false;
    finish(&scenario, runtime);

    runtime =
        rt_runtime_create_with((struct rt_options){scenario.workers, .polls = scenario.polls});
    scenario.prepare(runtime);
    rb_snapshot();
    scenario.run();
    finish(&scenario, runtime);
    return EXIT_SUCCESS;
}
