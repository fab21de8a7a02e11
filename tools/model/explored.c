/* usage: model FILE CLIENTS WORKERS poll|sleep [NAME=SIZE...]
 * What 'racebench model' explores: clients call one cached graph at once, each with inputs of its
 * own, and must get what the naive engine gave for those. */
#include "tools/model/compare.h"
#include "tools/model/dimensions.h"

#include <racebench/racebench.h>

#include <pthread.h>

static struct rt_runtime *runtime;
static struct rt_model *model;

struct client {
    pthread_t thread;
    int number;
    struct rt_array **inputs;
    struct rt_host_tensor *expected; /* NULL until the naive engine has run */
};

static void require(bool succeeded, const struct rt_error *error) {
    if (!succeeded)
        rb_wrong_result("%s", error->message);
}

/* From -1 to 1; or of integers 0 and 1, which any table has room for and any mask can hold. */
static void *draw_values(const struct rt_port *port, unsigned *seed) {
    size_t count = rt_shape_elements(&port->shape), size = rt_dtype_size(port->dtype);
    char *values = rt_allocate(count, size);
    rb_opaque_begin("draw", NULL, 0);
    for (size_t i = 0; i < count; i++)
        if (port->dtype == RT_F32)
            ((float *)values)[i] = (float)(rand_r(seed) % 2001 - 1000) / 1000;
        else
            values[i * size] = (char)(rand_r(seed) % 4 > 0);
    rb_opaque_end();
    return values;
}

static void make_inputs(struct client *client) {
    unsigned seed = (unsigned)client->number;
    client->inputs = rt_allocate(model->input_count, sizeof(void *));
    for (size_t i = 0; i < model->input_count; i++) {
        struct rt_error error;
        void *values = draw_values(&model->inputs[i], &seed);
        require((client->inputs[i] = rt_port_array(runtime, &model->inputs[i], values, &error)),
                &error);
        free(values);
    }
}

/* The first call learns what to expect. */
static void call(struct client *client) {
    struct rt_error error;
    struct rt_array **outputs = rt_allocate(model->output_count, sizeof(void *));
    require(rt_cached_graph_call(model->graph, (const struct rt_array **)client->inputs,
                                 model->input_count, outputs, &error),
            &error);
    bool learns = !client->expected;
    if (learns)
        client->expected = rt_allocate(model->output_count, sizeof *client->expected);
    for (size_t i = 0; i < model->output_count; i++) {
        require(
            learns
                ? rb_read_output(&model->outputs[i], outputs[i], &client->expected[i], &error)
                : rb_output_matches(&model->outputs[i], outputs[i], &client->expected[i], &error),
            &error);
        rt_array_release(outputs[i]);
    }
    for (size_t i = 0; i < model->input_count; i++)
        rt_array_release(client->inputs[i]);
    free(client->inputs);
    free(outputs);
}

static void *run_client(void *argument) {
    struct client *client = argument;
    char name[32];
    snprintf(name, sizeof name, "client %d", client->number);
    rb_name_thread(name);
    call(client);
    return NULL;
}

static void prepare(struct rt_options engine, const char *path,
                    const struct rt_model_options *options, struct client *clients, int count) {
    struct rt_error error;
    runtime = rt_runtime_create_with(engine);
    require((model = rt_model_load(runtime, path, options, &error)), &error);
    for (int i = 0; i < count; i++) {
        clients[i].number = i + 1;
        make_inputs(&clients[i]);
    }
}

int main(int argc, char **argv) {
    if (argc < 5)
        rt_die("start this program with 'racebench model'");
    int count = (int)strtol(argv[2], NULL, 10);
    struct client *clients = rt_allocate((size_t)count, sizeof *clients);
    struct rt_model_options options = rb_options_with_dimensions(argv + 5, (size_t)argc - 5);

    prepare((struct rt_options){.workers = RT_NAIVE}, argv[1], &options, clients, count);
    for (int i = 0; i < count; i++)
        call(&clients[i]);
    rt_model_destroy(model);
    rt_runtime_destroy(runtime);

    struct rt_options threaded = {(unsigned)strtoul(argv[3], NULL, 10),
                                  .polls = strcmp(argv[4], "poll") == 0};
    prepare(threaded, argv[1], &options, clients, count);
    rb_snapshot();
    for (int i = 0; i < count; i++)
        if (pthread_create(&clients[i].thread, NULL, run_client, &clients[i]) != 0)
            rt_die("cannot start a client thread");
    for (int i = 0; i < count; i++)
        pthread_join(clients[i].thread, NULL);
    struct rt_error error;
    require(rt_engine_wait_all(runtime->engine, &error), &error);
    return EXIT_SUCCESS;
}
