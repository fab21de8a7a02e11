/* A pass owns the graph that it annotates, so each inference moves the subgraph out and back. For
 * that time the operator has no subgraph, and the lock keeps everyone else from finding it so. */
#include "runtime/graph/fused.h"

bool rt_fused_infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                          struct rt_shape *output, struct rt_error *error) {
    (void)count;
    struct rt_fused *fused = op->state;
    struct rt_fused_kernel kernel;
    pthread_mutex_lock(&fused->lock);
    rt_graph_erase_shapes(&fused->subgraph);
    struct rt_graph graph = rt_graph_move(&fused->subgraph);
    bool inferred = rt_graph_infer_shapes(&graph, inputs, error);
    if (inferred)
        *output = rt_fused_kernel_init(&kernel, &graph);
    fused->subgraph = graph;
    if (inferred)
        rt_fused_record(fused, &kernel);
    pthread_mutex_unlock(&fused->lock);
    return inferred;
}

bool rt_fused_infer_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                         enum rt_dtype *output, struct rt_error *error) {
    (void)count;
    struct rt_fused *fused = op->state;
    pthread_mutex_lock(&fused->lock);
    rt_graph_erase_types(&fused->subgraph);
    struct rt_graph graph = rt_graph_move(&fused->subgraph);
    bool inferred = rt_graph_infer_types(&graph, inputs, error);
    if (inferred)
        *output = graph.dtypes[graph.outputs[0]];
    fused->subgraph = graph;
    if (inferred)
        fused->dtype = *output;
    pthread_mutex_unlock(&fused->lock);
    return inferred;
}
