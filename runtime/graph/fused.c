/* The fused operator's kernels and its forward pass. */
#include "runtime/graph/fused.h"
#include "runtime/ndarray/chunk.h"

#include <racebench/annotate.h>

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct rt_shape rt_fused_kernel_init(struct rt_fused_kernel *kernel, const struct rt_graph *graph) {
    memset(kernel, 0, sizeof *kernel);
    struct rt_shape *result = kernel->results;
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct rt_graph_node *node = &graph->nodes[i];
        *(node->op.type ? result++ : &kernel->inputs[node->argument]) = graph->shapes[i];
    }
    return graph->shapes[graph->outputs[0]];
}

static struct rt_fused_kernel *find_kernel(struct rt_fused *fused,
                                           const struct rt_shape inputs[RT_FUSED_INPUTS]) {
    for (size_t i = 0; i < fused->kernels_made && i < RT_FUSED_KERNELS; i++)
        if (memcmp(fused->kernels[i].inputs, inputs, sizeof fused->kernels[i].inputs) == 0)
            return &fused->kernels[i];
    return NULL;
}

void rt_fused_record(struct rt_fused *fused, const struct rt_fused_kernel *kernel) {
    if (!find_kernel(fused, kernel->inputs))
        fused->kernels[fused->kernels_made++ % RT_FUSED_KERNELS] = *kernel;
}

static void generate(struct rt_fused_kernel *kernel, const struct rt_fused *fused) {
    struct rt_graph graph = fused->subgraph;
    assert(graph.output_count > 0);
    for (size_t i = 0; i < graph.node_count; i++)
        if (graph.nodes[i].op.type)
            kernel->steps[kernel->step_count++] = graph.nodes[i].op.params.function;
    kernel->dtype = fused->dtype;
}

static bool copy_kernel(struct rt_fused *fused, const struct rt_shape inputs[RT_FUSED_INPUTS],
                        struct rt_fused_kernel *copy) {
    pthread_mutex_lock(&fused->lock);
    struct rt_fused_kernel *kernel = find_kernel(fused, inputs);
    if (kernel && kernel->step_count == 0)
        generate(kernel, fused);
    if (kernel)
        *copy = *kernel;
    pthread_mutex_unlock(&fused->lock);
    return kernel != NULL;
}

static bool get_kernel(const struct rt_call *call, struct rt_fused_kernel *kernel,
                       struct rt_error *error) {
    struct rt_shape inputs[RT_FUSED_INPUTS] = {0};
    for (size_t i = 0; i < call->count; i++)
        inputs[i] = call->inputs[i].shape;
    /* Other shapes may have displaced these while the call was queued. */
    struct rt_shape output;
    while (!copy_kernel(call->op.state, inputs, kernel))
        if (!rt_fused_infer_shape(&call->op, inputs, call->count, &output, error))
            return false;
    return true;
}

/* Runs steps `begin` to `end` - 1 on `stage->inputs[0]` as one primitive. Returns with `*operand`
 * past the inputs that they used. */
static bool run_stage(const struct rt_fused_kernel *fused, size_t begin, size_t end,
                      struct rt_call *stage, const struct rt_array **operand,
                      struct rt_error *error) {
    /* Only a binary primitive takes both kinds of post-op, so an activation follows max(x, x). */
    struct rt_function head = {.algorithm = RT_MAXIMUM};
    stage->inputs[1] = stage->inputs[0];
    if (rt_is_arithmetic(fused->steps[begin].algorithm)) {
        head = fused->steps[begin++];
        stage->inputs[1] = *(*operand)++;
    }
    stage->op = (struct rt_op){.params.function = head};
    stage->count = 2;
    for (size_t i = begin; i < end; i++)
        if (rt_is_arithmetic(fused->steps[i].algorithm))
            stage->inputs[stage->count++] = *(*operand)++;

    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_BINARY, stage);
    for (size_t i = begin; i < end; i++)
        kernel.post_ops[kernel.post_op_count++] = fused->steps[i];
    rt_kernel_broadcast(&kernel);
    return rt_launch(&kernel, stage, error);
}

/* A post-op cannot widen its value. Its operand must also be whole, one number, or one for each
 * channel of an image of several pixels: oneDNN 2.6 and 3.13 misread some other broadcasts. */
static bool suits_post_op(const struct rt_shape *operand, const struct rt_shape *value) {
    size_t count = rt_shape_elements(operand);
    if (operand->rank > value->rank)
        return false;
    if (count == 1 || rt_shape_equal(operand, value))
        return true;
    return value->rank == 4 && value->dims[2] * value->dims[3] > 1 && operand->rank >= 3 &&
           operand->dims[operand->rank - 3] == value->dims[1] && count == (size_t)value->dims[1];
}

/* oneDNN 2.6 gives all post-ops of one algorithm the parameters of the first. */
static bool clashes(const struct rt_function *step, const struct rt_function *first) {
    for (const struct rt_function *earlier = first; earlier < step; earlier++)
        if (earlier->algorithm == step->algorithm &&
            (earlier->alpha != step->alpha || earlier->beta != step->beta))
            return true;
    return false;
}

static size_t end_of_stage(const struct rt_fused_kernel *kernel, size_t begin,
                           const struct rt_array *operand) {
    size_t end = begin;
    for (; end < kernel->step_count && !clashes(&kernel->steps[end], &kernel->steps[begin]);
         end++) {
        if (!rt_is_arithmetic(kernel->steps[end].algorithm))
            continue;
        if (end > begin && !suits_post_op(&operand->shape, &kernel->results[begin]))
            break;
        operand++;
    }
    return end;
}

/* Runs the steps from `begin` on. A step that cannot be a post-op starts a new stage, and the value
 * passes between stages in an array that only this operation knows. */
static bool run_from(const struct rt_fused_kernel *kernel, size_t begin,
                     const struct rt_array *value, const struct rt_array *operand,
                     const struct rt_array *output, struct rt_error *error) {
    size_t end = end_of_stage(kernel, begin, operand);
    struct rt_call stage;
    stage.inputs[0] = *value;
    stage.output = *output;
    if (end == kernel->step_count)
        return run_stage(kernel, begin, end, &stage, &operand, error);

    struct rt_chunk scratch = {.runtime = output->chunk->runtime, .name = "a fused stage"};
    stage.output = (struct rt_array){
        .chunk = &scratch, .shape = kernel->results[begin], .dtype = kernel->dtype};
    scratch.size = rt_array_bytes(&stage.output);
    bool succeeded = run_stage(kernel, begin, end, &stage, &operand, error) &&
                     run_from(kernel, end, &stage.output, operand, output, error);
    rt_pool_give(scratch.runtime->pool, scratch.block);
    return succeeded;
}

static bool forward(const struct rt_call *call, struct rt_error *error) {
    struct rt_fused_kernel kernel;
    return get_kernel(call, &kernel, error) &&
           run_from(&kernel, 0, &call->inputs[0], &call->inputs[1], &call->output, error);
}

struct rt_op rt_fused_create(struct rt_graph *subgraph) {
    static const struct rt_operator type = {.name = "fused",
                                            .min_inputs = 1,
                                            .max_inputs = RT_FUSED_INPUTS,
                                            .infer_shape = rt_fused_infer_shape,
                                            .infer_type = rt_fused_infer_type,
                                            .forward = forward};
    struct rt_fused *fused = rt_allocate(1, sizeof *fused);
    pthread_mutex_init(&fused->lock, NULL);
    fused->subgraph = rt_graph_move(subgraph);
    rb_name_buffer(&fused->subgraph, sizeof fused->subgraph, "the fused operator's subgraph");
    return (struct rt_op){.type = &type, .state = fused, .state_var = rt_var_create()};
}

static void free_fused(void *state) {
    struct rt_fused *fused = state;
    rt_graph_clear(&fused->subgraph);
    pthread_mutex_destroy(&fused->lock);
    free(fused);
}

void rt_fused_delete(struct rt_engine *engine, const struct rt_op *op) {
    rt_var_delete(engine, op->state_var, free_fused, op->state);
}
