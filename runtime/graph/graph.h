/* Graphs of operators. Build an rt_graph on one thread, then turn it into a cached graph, which any
 * number of threads may call at once, with inputs of any shapes that fit. */
#ifndef RUNTIME_GRAPH_GRAPH_H
#define RUNTIME_GRAPH_GRAPH_H

#include "runtime/ops/ops.h"

/* A node's place in its graph. Every node comes after its inputs. */
typedef size_t rt_node;

/* All zero when empty. */
struct rt_graph {
    struct rt_graph_node *nodes;
    size_t node_count, node_capacity;
    size_t input_count;

    rt_node *outputs;
    size_t output_count;

    /* One for each node, or NULL until the inference pass has run. */
    struct rt_shape *shapes;
    enum rt_dtype *dtypes;

    /* The first mistake in building the graph, which rt_cached_graph_create reports. */
    struct rt_error *mistake;
};

/* Expands to the `inputs, count` of rt_graph_add. */
#define RT_NODES(...) (const rt_node[]){__VA_ARGS__}, RT_COUNT(((const rt_node[]){__VA_ARGS__}))

/* The next argument of a call. */
rt_node rt_graph_input(struct rt_graph *graph);

/* An array, such as weights, that the graph shares. Calls see what is later written to it. */
rt_node rt_graph_constant(struct rt_graph *graph, const struct rt_array *array);

rt_node rt_graph_add(struct rt_graph *graph, struct rt_op op, const rt_node inputs[], size_t count);

/* Makes the node the next result of a call. */
void rt_graph_output(struct rt_graph *graph, rt_node node);

/* Releases all that the graph holds, and leaves it empty. */
void rt_graph_clear(struct rt_graph *graph);

struct rt_cached_graph;

/* Drops the nodes that no output needs and fuses chains of pointwise operators. The graph is not
 * needed afterwards. */
struct rt_cached_graph *rt_cached_graph_create(struct rt_runtime *runtime,
                                               const struct rt_graph *graph,
                                               struct rt_error *error);

/* Pushes the graph's operators, and fills `outputs` with a future array for each of the graph's
 * outputs, which the caller releases. Shapes, types and buffers are planned at the first call with
 * such inputs. */
bool rt_cached_graph_call(struct rt_cached_graph *cached, const struct rt_array *const inputs[],
                          size_t count, struct rt_array *outputs[], struct rt_error *error);

/* How many operations a call pushes. */
size_t rt_cached_graph_operators(const struct rt_cached_graph *cached);

/* Calls that have returned still finish. Accepts NULL. */
void rt_cached_graph_destroy(struct rt_cached_graph *cached);

#endif
