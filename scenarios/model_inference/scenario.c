/* Clients share one cached residual network, and each must get the scores that plain loops give.
 * Two send the same batch size and so can share a plan; the third needs its own. */
#include "scenarios/support/residual.h"
#include "scenarios/support/support.h"

enum { CLIENTS = 3, LARGEST_BATCH = 2 };

static struct rb_residual model;
static float images[CLIENTS][LARGEST_BATCH * IMAGE_VALUES];
static float right_scores[CLIENTS][LARGEST_BATCH * CLASSES];

static struct rt_cached_graph *network;
static struct rt_array *batches[CLIENTS];

/* The naive engine is no oracle for oneDNN's own mistakes, since it runs the same kernels. */
static void draw_and_solve(void) {
    rb_opaque_begin("the reference", NULL, 0);
    rb_residual_draw(&model);
    for (int i = 0; i < CLIENTS; i++) {
        rb_draw_values(images[i], RT_COUNT(images[i]), 100 + (unsigned)i);
        for (int k = 0; k < LARGEST_BATCH; k++)
            rb_residual_scores(&model, &images[i][k * IMAGE_VALUES], &right_scores[i][k * CLASSES]);
    }
    rb_opaque_end();
}

struct builder {
    struct rt_runtime *runtime;
    struct rt_graph graph;
};

static rt_node parameter(struct builder *builder, const char *name, struct rt_shape shape,
                         const float *values) {
    struct rt_array *array = rb_array(builder->runtime, name, shape, RT_PLAIN, values);
    rt_node node = rt_graph_constant(&builder->graph, array);
    rt_array_release(array);
    return node;
}

static rt_node convolve(struct builder *builder, rt_node image, int channels, const float *values) {
    rt_node weights = parameter(builder, "weights", RT_SHAPE(CHANNELS, channels, 3, 3), values);
    return rt_graph_add(&builder->graph, rt_convolution((struct rt_window){.padding = {1, 1}}, 1),
                        RT_NODES(image, weights));
}

static rt_node normalize(struct builder *builder, rt_node image) {
    rt_node scale = parameter(builder, "scale", RT_SHAPE(CHANNELS), model.scale);
    rt_node shift = parameter(builder, "shift", RT_SHAPE(CHANNELS), model.shift);
    rt_node mean = parameter(builder, "mean", RT_SHAPE(CHANNELS), model.mean);
    rt_node variance = parameter(builder, "variance", RT_SHAPE(CHANNELS), model.variance);
    return rt_graph_add(&builder->graph, rt_batch_norm(0),
                        RT_NODES(image, scale, shift, mean, variance));
}

static void prepare(struct rt_runtime *runtime) {
    struct builder builder = {.runtime = runtime};
    struct rt_graph *graph = &builder.graph;
    rt_node stem = convolve(&builder, rt_graph_input(graph), COLORS, model.stem);
    rt_node x = normalize(&builder, convolve(&builder, stem, CHANNELS, model.branch));
    x = rt_graph_add(graph, rt_arithmetic(RT_ADD), RT_NODES(x, stem));
    x = rt_graph_add(graph, rt_relu(), RT_NODES(x));
    x = rt_graph_add(graph, rt_concat(1), RT_NODES(x, stem));
    /* An average, since a maximum would hide most wrong values from the scores. */
    x = rt_graph_add(graph, rt_pooling(RT_POOL_AVERAGE, (struct rt_window){0}), RT_NODES(x));
    rt_node classifier =
        parameter(&builder, "classifier", RT_SHAPE(CLASSES, 2 * CHANNELS), model.classifier);
    x = rt_graph_add(graph, rt_fully_connected(), RT_NODES(x, classifier));
    network = rb_compile(runtime, graph, x);

    for (int i = 0; i < CLIENTS; i++)
        batches[i] = rb_array(runtime, "batch", RT_SHAPE(1 + i / 2, COLORS, SIDE, SIDE), RT_PLAIN,
                              images[i]);
}

static void client(int index) {
    struct rt_array *scores = rb_call(network, RT_INPUTS(batches[index]));
    rt_array_release(batches[index]);
    rb_check(&(struct rb_oracle){right_scores[index]}, "scores", scores);
    rt_array_release(scores);
}

static void run(void) {
    rb_run_clients(CLIENTS, client);
    rt_cached_graph_destroy(network);
}

int main(void) {
    draw_and_solve();
    return rb_scenario_main((struct rb_scenario){.workers = 2, .prepare = prepare, .run = run});
}
