/* ResNet-18 on one 224x224 image: through a cached graph on one worker, and as the same primitives
 * executed directly. The direct side borrows the runtime's descriptors to set itself up; its timed
 * loop calls nothing but oneDNN. */
#include "runtime/dnnl/describe.h"
#include "runtime/runtime.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    ROUNDS = 31,
    CLASSES = 1000,
    MAX_STEPS = 80,
    BUFFERS = 4,
    BUFFER_BYTES = 64 * 112 * 112 * 4
};
static const double target = 1.1;

static struct rt_error error;
static struct rt_runtime *runtime;
static struct rt_graph graph;

static dnnl_stream_t stream;
static void *buffers[BUFFERS];
static struct step {
    dnnl_primitive_t primitive;
    int count;
    dnnl_exec_arg_t arguments[RT_MAX_INPUTS + 2];
} steps[MAX_STEPS];
static size_t step_count;

/* A value on both sides. */
struct value {
    rt_node node;
    struct rt_tensor tensor;
    void *data;
};

static void require(bool succeeded) {
    if (!succeeded)
        rt_die(error.message);
}

static void check(dnnl_status_t status) {
    if (status != dnnl_success)
        rt_die("oneDNN refused a step of the direct network");
}

static float *draw_floats(struct rt_shape shape, double low, double high) {
    size_t count = rt_shape_elements(&shape);
    float *data = rt_allocate(count, sizeof *data);
    for (size_t i = 0; i < count; i++)
        data[i] = (float)(low + (high - low) * drand48());
    return data;
}

static struct value parameter(struct rt_shape shape, double low, double high) {
    struct value value = {.tensor.shape = shape, .data = draw_floats(shape, low, high)};
    struct rt_array *array =
        rt_array_create(runtime, "parameter", &value.tensor, value.data, &error);
    require(array);
    value.node = rt_graph_constant(&graph, array);
    rt_array_release(array);
    return value;
}

static dnnl_memory_t memory(const rt_md *md, void *data) {
    dnnl_memory_t created = NULL;
    check(dnnl_memory_create(&created, md, rt_dnnl_engine(), data));
    return created;
}

static dnnl_memory_t pack(const struct rt_kernel *kernel, const rt_md *wanted, void *weights) {
    rt_md *plain = NULL;
    dnnl_primitive_desc_t descriptor = NULL;
    dnnl_primitive_t reorder = NULL;
    dnnl_engine_t engine = rt_dnnl_engine();
    check(rt_describe_plain_weights(&plain, kernel));
    check(dnnl_reorder_primitive_desc_create(&descriptor, plain, engine, wanted, engine, NULL));
    check(dnnl_primitive_create(&reorder, descriptor));
    dnnl_exec_arg_t arguments[] = {{DNNL_ARG_SRC, memory(plain, weights)},
                                   {DNNL_ARG_DST, memory(wanted, DNNL_MEMORY_ALLOCATE)}};
    check(dnnl_primitive_execute(reorder, stream, 2, arguments));
    return arguments[1].memory;
}

/* Adds a direct step that writes buffer `buffer`. The caller adds the graph's node. */
static struct value direct(struct rt_kernel kernel, const struct value inputs[], int count,
                           int buffer) {
    kernel.input_count = count;
    for (int i = 0; i < count; i++)
        kernel.inputs[i] = inputs[i].tensor;
    struct rt_request request;
    dnnl_primitive_desc_t descriptor = NULL;
    check(rt_request_open(&request, &kernel, rt_dnnl_engine()));
    check(rt_request_describe(&request, &descriptor));
    struct step *step = &steps[step_count++];
    check(dnnl_primitive_create(&step->primitive, descriptor));
    const rt_md *weights = dnnl_primitive_desc_query_md(descriptor, dnnl_query_weights_md, 0);
    const rt_md *scratch = dnnl_primitive_desc_query_md(descriptor, dnnl_query_scratchpad_md, 0);
    for (int i = 0; i < count; i++) {
        bool packed = i == RT_WEIGHTS_INPUT && rt_kernel_packs_weights(&kernel);
        step->arguments[step->count++] = (dnnl_exec_arg_t){
            rt_argument_number(&kernel, i), packed ? pack(&kernel, weights, inputs[i].data)
                                                   : memory(request.inputs[i], inputs[i].data)};
    }
    step->arguments[step->count++] =
        (dnnl_exec_arg_t){DNNL_ARG_DST, memory(request.output, buffers[buffer])};
    step->arguments[step->count++] =
        (dnnl_exec_arg_t){DNNL_ARG_SCRATCHPAD, memory(scratch, DNNL_MEMORY_ALLOCATE)};
    rt_request_close(&request);
    return (struct value){.tensor = kernel.output, .data = buffers[buffer]};
}

/* Adds an operator to both sides. */
static struct value layer(struct rt_op op, enum rt_kernel_kind kind, struct rt_shape shape,
                          const struct value inputs[], int count, int buffer) {
    struct rt_tensor output = {shape, RT_F32, shape.rank == 4 ? RT_NCHW8C : RT_PLAIN};
    struct value value =
        direct((struct rt_kernel){.kind = kind, .params = op.params, .output = output}, inputs,
               count, buffer);
    rt_node nodes[RT_MAX_INPUTS];
    for (int i = 0; i < count; i++)
        nodes[i] = inputs[i].node;
    value.node = rt_graph_add(&graph, op, nodes, (size_t)count);
    return value;
}

/* A convolution into buffer 1, then a batch normalization into `buffer`. */
static struct value convolve(struct value image, int channels, int size, int stride, int buffer) {
    const int *dims = image.tensor.shape.dims;
    double bound = sqrt(3.0 / (dims[1] * size * size));
    struct rt_window window = {.stride = {stride, stride}, .padding = {size / 2, size / 2}};
    struct rt_shape shape = RT_SHAPE(1, channels, dims[2] / stride, dims[3] / stride);
    struct value inputs[5] = {image,
                              parameter(RT_SHAPE(channels, dims[1], size, size), -bound, bound)};
    inputs[0] = layer(rt_convolution(window, 1), RT_KERNEL_CONVOLUTION, shape, inputs, 2, 1);
    for (int i = 1; i < 5; i++)
        inputs[i] = i == 1 || i == 4 ? parameter(RT_SHAPE(channels), 0.8, 1.2)
                                     : parameter(RT_SHAPE(channels), -0.1, 0.1);
    return layer(rt_batch_norm(1e-5F), RT_KERNEL_BATCH_NORM, shape, inputs, 5, buffer);
}

static struct value relu(struct value image, int buffer) {
    return layer(rt_relu(), RT_KERNEL_ELTWISE, image.tensor.shape, &image, 1, buffer);
}

/* A block's input and output are in buffer 0. */
static struct value residual_block(struct value image, int channels, int stride) {
    struct value x = relu(convolve(image, channels, 3, stride, 2), 3);
    struct value sum[2] = {convolve(x, channels, 3, 1, 2), image};
    if (stride > 1)
        sum[1] = convolve(image, channels, 1, stride, 3);
    struct rt_kernel fused = {.kind = RT_KERNEL_BINARY,
                              .params.function.algorithm = RT_ADD,
                              .post_op_count = 1,
                              .post_ops = {{.algorithm = RT_RELU}},
                              .output = sum[0].tensor};
    /* oneDNN adds in place only on its left. */
    x = direct(fused, (struct value[]){sum[1], sum[0]}, 2, 0);
    x.node = rt_graph_add(&graph, rt_arithmetic(RT_ADD), RT_NODES(sum[1].node, sum[0].node));
    x.node = rt_graph_add(&graph, rt_relu(), RT_NODES(x.node));
    return x;
}

static struct value build_network(struct value image) {
    struct value x = relu(convolve(image, 64, 7, 2, 2), 3);
    struct rt_window overlapping = {.size = {3, 3}, .stride = {2, 2}, .padding = {1, 1}};
    x = layer(rt_pooling(RT_POOL_MAX, overlapping), RT_KERNEL_POOLING, RT_SHAPE(1, 64, 56, 56), &x,
              1, 0);
    for (int channels = 64; channels <= 512; channels *= 2)
        x = residual_block(residual_block(x, channels, channels == 64 ? 1 : 2), channels, 1);
    x = layer(rt_pooling(RT_POOL_AVERAGE, (struct rt_window){.size = {7, 7}}), RT_KERNEL_POOLING,
              RT_SHAPE(1, 512, 1, 1), &x, 1, 1);
    x.tensor = (struct rt_tensor){.shape = RT_SHAPE(1, 512)}; /* one pixel is flat in any layout */
    struct value inputs[] = {x, parameter(RT_SHAPE(CLASSES, 512), -0.05, 0.05),
                             parameter(RT_SHAPE(CLASSES), -0.1, 0.1)};
    return layer(rt_fully_connected(), RT_KERNEL_INNER_PRODUCT, RT_SHAPE(1, CLASSES), inputs, 3, 0);
}

/* Of all the process's threads, so the worker counts and other programs do not. */
static double cpu_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double time_direct(void) {
    double start = cpu_milliseconds();
    for (const struct step *step = steps; step < steps + step_count; step++)
        check(dnnl_primitive_execute(step->primitive, stream, step->count, step->arguments));
    check(dnnl_stream_wait(stream));
    return cpu_milliseconds() - start;
}

static double time_runtime(struct rt_cached_graph *cached, const struct rt_array *image,
                           float scores[CLASSES]) {
    double start = cpu_milliseconds();
    struct rt_array *output = NULL;
    require(rt_cached_graph_call(cached, &image, 1, &output, &error));
    require(rt_array_read(output, scores, CLASSES * sizeof *scores, &error));
    rt_array_release(output);
    require(rt_engine_wait_all(runtime->engine, &error));
    return cpu_milliseconds() - start;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double samples[ROUNDS]) {
    qsort(samples, ROUNDS, sizeof *samples, compare_doubles);
    return samples[ROUNDS / 2];
}

int main(void) {
    runtime = rt_runtime_create(1);
    check(dnnl_stream_create(&stream, rt_dnnl_engine(), dnnl_stream_default_flags));
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = aligned_alloc(64, BUFFER_BYTES);
    struct value image = {.node = rt_graph_input(&graph), .tensor.shape = RT_SHAPE(1, 3, 224, 224)};
    image.data = draw_floats(image.tensor.shape, 0, 1);
    struct rt_array *input = rt_array_create(runtime, "image", &image.tensor, image.data, &error);
    struct value result = build_network(image);
    rt_graph_output(&graph, result.node);
    struct rt_cached_graph *cached = rt_cached_graph_create(runtime, &graph, &error);
    require(input && cached);

    static float scores[CLASSES];
    double through_runtime[ROUNDS];
    double directly[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        through_runtime[round] = time_runtime(cached, input, scores);
        directly[round] = time_direct();
    }
    for (int i = 0; i < CLASSES; i++)
        if (scores[i] != ((const float *)result.data)[i])
            rt_die("the two networks disagree, so their times cannot be compared");

    double ratio = median(through_runtime) / median(directly);
    printf("ResNet-18, %zu primitives, median CPU time of %d runs\n", step_count, ROUNDS);
    printf("  oneDNN directly  %6.2f ms\n", median(directly));
    printf("  the runtime      %6.2f ms\n", median(through_runtime));
    printf("  ratio            %6.3f    target: at most %.1f%s\n", ratio, target,
           ratio > target ? "  MISSED" : "");
    return ratio > target;
}
