/* The inside of a graph, and the passes over it. */
#ifndef RUNTIME_GRAPH_PASSES_H
#define RUNTIME_GRAPH_PASSES_H

#include "runtime/graph/graph.h"
#include "runtime/ops/operator.h"

#include <stdatomic.h>

/* An operator if `op.type` is set, else a constant if `constant` is, else an input. */
struct rt_graph_node {
    struct rt_op op;
    size_t input_count;
    rt_node inputs[RT_MAX_INPUTS];
    struct rt_array *constant;
    size_t argument;
};

/* Hands over the graph's contents, and leaves it empty. */
struct rt_graph rt_graph_move(struct rt_graph *graph);

/* The inference passes. Each attaches its table to a graph that has an output and no such table,
 * given the inputs' shapes or types. It attaches one even if it fails. The caller owns the graph.
 */
bool rt_graph_infer_shapes(struct rt_graph *graph, const struct rt_shape inputs[],
                           struct rt_error *error);
bool rt_graph_infer_types(struct rt_graph *graph, const enum rt_dtype inputs[],
                          struct rt_error *error);
void rt_graph_erase_shapes(struct rt_graph *graph);
void rt_graph_erase_types(struct rt_graph *graph);

/* A copy that starts with the inputs, lacks the nodes that no output needs, and has a fused
 * operator for each chain of pointwise ones. The caller deletes those with rt_fused_delete. */
struct rt_graph rt_graph_fuse(const struct rt_graph *graph);

/* Where a graph's values go, for inputs of certain shapes and types. It never changes once made. */
struct rt_plan {
    atomic_uint references;
    struct rt_shape *shapes; /* for each node */
    enum rt_dtype *dtypes;   /* for each node */
    size_t *buffers;         /* for each operator node, the buffer that it writes */
    size_t *buffer_sizes;
    size_t buffer_count;
};

/* Starts with one reference. It leaves the graph alone, so threads may plan at the same time. */
struct rt_plan *rt_plan_create(const struct rt_graph *graph, const struct rt_array *const inputs[],
                               struct rt_error *error);

/* Accepts NULL. */
void rt_plan_release(struct rt_plan *plan);

#endif
