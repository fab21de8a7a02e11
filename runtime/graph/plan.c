/* The memory plan. It walks the nodes in push order and gives a value's buffer to a later node once
 * its last reader has been pushed; the engine then keeps the writer behind those readers. */
#include "runtime/graph/passes.h"

#include <stdlib.h>

/* The buffers that are free at this place in the walk. */
struct spares {
    size_t *buffers;
    size_t count;
};

static size_t new_buffer(struct rt_plan *plan, size_t size) {
    plan->buffer_sizes[plan->buffer_count] = size;
    return plan->buffer_count++;
}

/* Prefers the smallest buffer that fits, or failing that the one that must grow least. */
static bool is_better(size_t candidate, size_t best, size_t size) {
    return best < size ? candidate > best : candidate >= size && candidate < best;
}

static size_t reuse_buffer(struct rt_plan *plan, struct spares *spares, size_t size) {
    size_t *sizes = plan->buffer_sizes;
    size_t best = 0;
    for (size_t i = 1; i < spares->count; i++)
        if (is_better(sizes[spares->buffers[i]], sizes[spares->buffers[best]], size))
            best = i;
    size_t buffer = spares->buffers[best];
    spares->buffers[best] = spares->buffers[--spares->count];
    if (sizes[buffer] < size)
        sizes[buffer] = size;
    return buffer;
}

static void assign_buffers(struct rt_plan *plan, const struct rt_graph *graph) {
    size_t count = graph->node_count;
    plan->buffers = rt_allocate(count, sizeof(size_t));
    plan->buffer_sizes = rt_allocate(count, sizeof(size_t));
    struct spares spares = {rt_allocate(count, sizeof(size_t)), 0};
    size_t *readers_left = rt_allocate(count, sizeof(size_t));
    bool *is_output = rt_allocate(count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < graph->nodes[i].input_count; k++)
            readers_left[graph->nodes[i].inputs[k]]++;
    for (size_t i = 0; i < graph->output_count; i++)
        is_output[graph->outputs[i]] = true;

    for (size_t i = 0; i < count; i++) {
        const struct rt_graph_node *node = &graph->nodes[i];
        if (!node->op.type)
            continue;
        struct rt_tensor tensor = {plan->shapes[i], plan->dtypes[i], node->op.layout};
        size_t size = rt_tensor_bytes(&tensor);
        /* The caller keeps an output, which therefore should not pin a larger buffer. */
        bool reuse = spares.count > 0 && !is_output[i];
        plan->buffers[i] = reuse ? reuse_buffer(plan, &spares, size) : new_buffer(plan, size);
        for (size_t k = 0; k < node->input_count; k++) {
            rt_node input = node->inputs[k];
            if (--readers_left[input] == 0 && graph->nodes[input].op.type && !is_output[input])
                spares.buffers[spares.count++] = plan->buffers[input];
        }
    }
    free(is_output);
    free(readers_left);
    free(spares.buffers);
}

static bool infer(struct rt_plan *plan, const struct rt_graph *graph,
                  const struct rt_array *const inputs[], struct rt_error *error) {
    struct rt_shape *shapes = rt_allocate(graph->input_count, sizeof *shapes);
    enum rt_dtype *dtypes = rt_allocate(graph->input_count, sizeof *dtypes);
    for (size_t i = 0; i < graph->input_count; i++) {
        shapes[i] = inputs[i]->shape;
        dtypes[i] = inputs[i]->dtype;
    }
    struct rt_graph annotated = *graph; /* shares the nodes, which the passes only read */
    bool inferred = rt_graph_infer_shapes(&annotated, shapes, error) &&
                    rt_graph_infer_types(&annotated, dtypes, error);
    plan->shapes = annotated.shapes;
    plan->dtypes = annotated.dtypes;
    free(dtypes);
    free(shapes);
    return inferred;
}

struct rt_plan *rt_plan_create(const struct rt_graph *graph, const struct rt_array *const inputs[],
                               struct rt_error *error) {
    struct rt_plan *plan = rt_allocate(1, sizeof *plan);
    atomic_init(&plan->references, 1);
    if (!infer(plan, graph, inputs, error)) {
        rt_plan_release(plan);
        return NULL;
    }
    assign_buffers(plan, graph);
    return plan;
}

void rt_plan_release(struct rt_plan *plan) {
    if (!plan || atomic_fetch_sub_explicit(&plan->references, 1, memory_order_acq_rel) != 1)
        return;
    free(plan->shapes);
    free(plan->dtypes);
    free(plan->buffers);
    free(plan->buffer_sizes);
    free(plan);
}
