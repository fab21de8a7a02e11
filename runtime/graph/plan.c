/* The memory plan. It walks the nodes in push order and gives a value's buffer to a later node once
 * its last reader has been pushed. The engine keeps the new writer behind the buffer's old users,
 * so it goes only to a node that follows from them all: parallel branches stay parallel. */
#include "runtime/graph/passes.h"

#include <stdlib.h>

/* A set of nodes, in which bit k stands for node `last` - k. It forgets those further back, whose
 * branches may then be waited for; that keeps the plan's time and memory in bounds. */
struct recent {
    rt_node last;
    uint64_t bits;
};

static uint64_t seen_from(rt_node node, struct recent set) {
    return node - set.last < 64 ? set.bits << (node - set.last) : 0;
}

struct planner {
    struct rt_plan *plan;
    const struct rt_graph *graph;
    struct value {
        size_t readers_left;
        bool is_output;
        struct recent origins; /* itself, and the nodes that it follows from */
    } * values;
    struct recent *users; /* of each buffer's present value */
    size_t *spares, spare_count;
};

static bool may_overwrite(const struct planner *planner, rt_node node, size_t buffer) {
    return (seen_from(node, planner->users[buffer]) & ~planner->values[node].origins.bits) == 0;
}

static bool can_pass_on(const struct planner *planner, rt_node value) {
    return planner->graph->nodes[value].op.type && !planner->values[value].is_output;
}

/* Prefers the smallest buffer that fits, or failing that the one that must grow least. */
static bool is_better(size_t candidate, size_t best, size_t size) {
    return best < size ? candidate > best : candidate >= size && candidate < best;
}

static size_t choose_buffer(struct planner *planner, rt_node index, size_t size) {
    /* The caller keeps an output, which therefore should not pin a larger buffer. */
    if (planner->values[index].is_output)
        return planner->plan->buffer_count++;

    /* A layer that is the last to read its addend adds to it in place. */
    const struct rt_graph_node *node = &planner->graph->nodes[index];
    if (rt_op_adds(&node->op)) {
        rt_node addend = node->inputs[RT_ADDEND_INPUT];
        size_t buffer = planner->plan->buffers[addend];
        if (can_pass_on(planner, addend) && planner->values[addend].readers_left == 1 &&
            may_overwrite(planner, index, buffer))
            return buffer;
    }

    const size_t *sizes = planner->plan->buffer_sizes;
    size_t *best = NULL;
    for (size_t *spare = planner->spares; spare < planner->spares + planner->spare_count; spare++)
        if (may_overwrite(planner, index, *spare) &&
            (!best || is_better(sizes[*spare], sizes[*best], size)))
            best = spare;
    if (!best)
        return planner->plan->buffer_count++;
    size_t buffer = *best;
    *best = planner->spares[--planner->spare_count];
    return buffer;
}

static void plan_node(struct planner *planner, rt_node index) {
    struct rt_plan *plan = planner->plan;
    const struct rt_graph_node *node = &planner->graph->nodes[index];
    struct recent origins = {index, 1};
    for (size_t k = 0; k < node->input_count; k++)
        origins.bits |= seen_from(index, planner->values[node->inputs[k]].origins);
    planner->values[index].origins = origins;

    size_t size = rt_tensor_bytes(
        &(struct rt_tensor){plan->shapes[index], plan->dtypes[index], node->op.layout});
    size_t buffer = plan->buffers[index] = choose_buffer(planner, index, size);
    if (plan->buffer_sizes[buffer] < size)
        plan->buffer_sizes[buffer] = size;
    planner->users[buffer] = (struct recent){index, 1};

    for (const rt_node *input = node->inputs; input < node->inputs + node->input_count; input++) {
        size_t read = plan->buffers[*input];
        if (!can_pass_on(planner, *input) || read == buffer)
            continue;
        planner->users[read] = (struct recent){index, 1 | seen_from(index, planner->users[read])};
        if (--planner->values[*input].readers_left == 0)
            planner->spares[planner->spare_count++] = read;
    }
}

static void assign_buffers(struct rt_plan *plan, const struct rt_graph *graph) {
    size_t count = graph->node_count;
    plan->buffers = rt_allocate(count, sizeof(size_t));
    plan->buffer_sizes = rt_allocate(count, sizeof(size_t));
    struct planner planner = {plan,
                              graph,
                              rt_allocate(count, sizeof(struct value)),
                              rt_allocate(count, sizeof(struct recent)),
                              rt_allocate(count, sizeof(size_t)),
                              0};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < graph->nodes[i].input_count; k++)
            planner.values[graph->nodes[i].inputs[k]].readers_left++;
    for (size_t i = 0; i < graph->output_count; i++)
        planner.values[graph->outputs[i]].is_output = true;
    for (rt_node i = 0; i < count; i++)
        if (graph->nodes[i].op.type)
            plan_node(&planner, i);
    free(planner.values);
    free(planner.users);
    free(planner.spares);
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
