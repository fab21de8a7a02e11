/* A fused graph and its latest plans. Each call gets buffers of its own from the pool, so calls
 * share nothing that they write. */
#include "runtime/graph/fused.h"
#include "runtime/ndarray/chunk.h"

#include <stdlib.h>

/* Enough for the batch sizes of a server. One more replaces the oldest. */
enum { PLANS = 16 };

struct rt_cached_graph {
    struct rt_runtime *runtime;
    struct rt_graph graph;

    pthread_mutex_t lock; /* guards all below */
    struct rt_plan *plans[PLANS];
    size_t plans_made;
};

static bool check_graph(const struct rt_runtime *runtime, const struct rt_graph *graph,
                        struct rt_error *error) {
    if (graph->mistake)
        return rt_fail(error, "%s", graph->mistake->message);
    if (graph->output_count == 0)
        return rt_fail(error, "there is no output; name one with rt_graph_output");
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct rt_array *constant = graph->nodes[i].constant;
        if (constant && constant->chunk->runtime != runtime)
            return rt_fail(error, "%s belongs to another runtime", constant->chunk->name);
    }
    return true;
}

struct rt_cached_graph *rt_cached_graph_create(struct rt_runtime *runtime,
                                               const struct rt_graph *graph,
                                               struct rt_error *error) {
    if (!check_graph(runtime, graph, error)) {
        rt_blame(error, "graph");
        return NULL;
    }
    struct rt_cached_graph *cached = rt_allocate(1, sizeof *cached);
    cached->runtime = runtime;
    cached->graph = rt_graph_fuse(graph);
    pthread_mutex_init(&cached->lock, NULL);
    return cached;
}

void rt_cached_graph_destroy(struct rt_cached_graph *cached) {
    if (!cached)
        return;
    for (size_t i = 0; i < PLANS; i++)
        rt_plan_release(cached->plans[i]);
    for (size_t i = 0; i < cached->graph.node_count; i++)
        if (cached->graph.nodes[i].op.state)
            rt_fused_delete(cached->runtime->engine, &cached->graph.nodes[i].op);
    rt_graph_clear(&cached->graph);
    pthread_mutex_destroy(&cached->lock);
    free(cached);
}

size_t rt_cached_graph_operators(const struct rt_cached_graph *cached) {
    size_t count = 0;
    for (size_t i = 0; i < cached->graph.node_count; i++)
        count += cached->graph.nodes[i].op.type != NULL;
    return count;
}

/* The fusion pass puts the inputs first, in order. */
static bool plan_fits(const struct rt_plan *plan, const struct rt_array *const inputs[],
                      size_t count) {
    for (size_t i = 0; i < count; i++)
        if (plan->dtypes[i] != inputs[i]->dtype ||
            !rt_shape_equal(&plan->shapes[i], &inputs[i]->shape))
            return false;
    return true;
}

static struct rt_plan *find_plan(struct rt_cached_graph *cached,
                                 const struct rt_array *const inputs[]) {
    struct rt_plan *plan = NULL;
    pthread_mutex_lock(&cached->lock);
    for (size_t i = 0; i < PLANS && cached->plans[i] && !plan; i++)
        if (plan_fits(cached->plans[i], inputs, cached->graph.input_count))
            plan = cached->plans[i];
    if (plan)
        atomic_fetch_add_explicit(&plan->references, 1, memory_order_relaxed);
    pthread_mutex_unlock(&cached->lock);
    return plan;
}

/* Planning happens outside the lock, so that new shapes do not hold up other callers. Two threads
 * may then make equal plans, which costs only a slot. */
static struct rt_plan *make_plan(struct rt_cached_graph *cached,
                                 const struct rt_array *const inputs[], struct rt_error *error) {
    struct rt_plan *plan = rt_plan_create(&cached->graph, inputs, error);
    if (!plan)
        return NULL;
    atomic_fetch_add_explicit(&plan->references, 1, memory_order_relaxed);
    pthread_mutex_lock(&cached->lock);
    struct rt_plan **slot = &cached->plans[cached->plans_made++ % PLANS];
    struct rt_plan *replaced = *slot;
    *slot = plan;
    pthread_mutex_unlock(&cached->lock);
    rt_plan_release(replaced);
    return plan;
}

/* The state of one call. */
struct frame {
    const struct rt_graph *graph;
    const struct rt_plan *plan;
    const struct rt_array *const *inputs;
    struct rt_chunk **buffers;
};

static struct rt_array value_of(const struct frame *frame, rt_node index) {
    const struct rt_graph_node *node = &frame->graph->nodes[index];
    const struct rt_plan *plan = frame->plan;
    if (!node->op.type)
        return node->constant ? *node->constant : *frame->inputs[node->argument];
    return (struct rt_array){.chunk = frame->buffers[plan->buffers[index]],
                             .shape = plan->shapes[index],
                             .dtype = plan->dtypes[index]};
}

static void push_nodes(const struct frame *frame) {
    for (rt_node index = 0; index < frame->graph->node_count; index++) {
        const struct rt_graph_node *node = &frame->graph->nodes[index];
        if (!node->op.type)
            continue;
        struct rt_call call;
        call.op = node->op;
        call.output = value_of(frame, index);
        call.count = node->input_count;
        for (size_t i = 0; i < node->input_count; i++)
            call.inputs[i] = value_of(frame, node->inputs[i]);
        rt_call_push(&call);
    }
}

static bool check_inputs(const struct rt_cached_graph *cached,
                         const struct rt_array *const inputs[], size_t count,
                         struct rt_error *error) {
    if (count != cached->graph.input_count)
        return rt_fail(error, "graph: takes %zu input%s, not %zu", cached->graph.input_count,
                       cached->graph.input_count == 1 ? "" : "s", count);
    return rt_check_inputs(inputs, count, cached->runtime, error) || rt_blame(error, "graph");
}

bool rt_cached_graph_call(struct rt_cached_graph *cached, const struct rt_array *const inputs[],
                          size_t count, struct rt_array *outputs[], struct rt_error *error) {
    if (!check_inputs(cached, inputs, count, error))
        return false;
    struct rt_plan *plan = find_plan(cached, inputs);
    if (!plan)
        plan = make_plan(cached, inputs, error);
    if (!plan)
        return false;

    struct frame frame = {&cached->graph, plan, inputs,
                          rt_allocate(plan->buffer_count, sizeof(struct rt_chunk *))};
    for (size_t i = 0; i < plan->buffer_count; i++)
        frame.buffers[i] =
            rt_chunk_create(cached->runtime, "a planned buffer", plan->buffer_sizes[i]);
    push_nodes(&frame);
    for (size_t i = 0; i < cached->graph.output_count; i++) {
        struct rt_array output = value_of(&frame, cached->graph.outputs[i]);
        outputs[i] = rt_array_share(&output);
    }
    for (size_t i = 0; i < plan->buffer_count; i++)
        rt_chunk_release(frame.buffers[i]);
    free(frame.buffers);
    rt_plan_release(plan);
    return true;
}
