/* Clients share one cached residual network, and each must get the naive engine's answer. Two send
 * the same batch size and so can share a plan; the third needs its own. */
#include "scenarios/support/support.h"

enum { CLIENTS = 3, CHANNELS = 8, SIDE = 4, CLASSES = 4 };

static struct rt_cached_graph *network;
static struct rt_array *batches[CLIENTS];

struct builder {
    struct rt_runtime *runtime;
    struct rt_graph graph;
    unsigned seed;
};

static rt_node parameter(struct builder *builder, const char *name, struct rt_shape shape) {
    return rb_constant(&builder->graph, builder->runtime, name, shape, ++builder->seed);
}

static rt_node convolve(struct builder *builder, rt_node image, int channels) {
    rt_node weights = parameter(builder, "weights", RT_SHAPE(CHANNELS, channels, 3, 3));
    return rt_graph_add(&builder->graph, rt_convolution((struct rt_window){.padding = {1, 1}}, 1),
                        RT_NODES(image, weights));
}

/* Variances that are powers of four keep the division exact. */
static rt_node normalize(struct builder *builder, rt_node image) {
    static const float variances[CHANNELS] = {1, 4, 1, 4, 1, 4, 1, 4};
    struct rt_tensor tensor = {.shape = RT_SHAPE(CHANNELS)};
    struct rt_error error;
    struct rt_array *array =
        rt_array_create(builder->runtime, "variance", &tensor, variances, &error);
    rb_require(array, &error);
    rt_node variance = rt_graph_constant(&builder->graph, array);
    rt_array_release(array);
    rt_node scale = parameter(builder, "scale", tensor.shape);
    rt_node shift = parameter(builder, "shift", tensor.shape);
    rt_node mean = parameter(builder, "mean", tensor.shape);
    return rt_graph_add(&builder->graph, rt_batch_norm(0),
                        RT_NODES(image, scale, shift, mean, variance));
}

static void prepare(struct rt_runtime *runtime) {
    struct builder builder = {.runtime = runtime};
    struct rt_graph *graph = &builder.graph;
    rt_node stem = convolve(&builder, rt_graph_input(graph), 3);
    rt_node x = normalize(&builder, convolve(&builder, stem, CHANNELS));
    x = rt_graph_add(graph, rt_arithmetic(RT_ADD), RT_NODES(x, stem));
    x = rt_graph_add(graph, rt_relu(), RT_NODES(x));
    x = rt_graph_add(graph, rt_concat(1), RT_NODES(x, stem));
    x = rt_graph_add(graph, rt_pooling(RT_POOL_MAX, (struct rt_window){0}), RT_NODES(x));
    rt_node classifier = parameter(&builder, "classifier", RT_SHAPE(CLASSES, 2 * CHANNELS));
    x = rt_graph_add(graph, rt_fully_connected(), RT_NODES(x, classifier));
    network = rb_compile(runtime, graph, x);

    for (int i = 0; i < CLIENTS; i++)
        batches[i] = rb_input(runtime, "batch", RT_SHAPE(1 + i / 2, 3, SIDE, SIDE), RT_PLAIN,
                              ++builder.seed);
}

static void client(int index) {
    static struct rb_oracle oracles[CLIENTS];
    struct rt_array *scores = rb_call(network, RT_INPUTS(batches[index]));
    rt_array_release(batches[index]);
    rb_check(&oracles[index], "scores", scores);
    rt_array_release(scores);
}

static void run(void) {
    rb_run_clients(CLIENTS, client);
    rt_cached_graph_destroy(network);
}

int main(void) {
    return rb_scenario_main((struct rb_scenario){.workers = 2, .prepare = prepare, .run = run});
}
