/* Shape and type inference: one sweep each, since every node comes after its inputs. */
#include "runtime/graph/passes.h"

#include <assert.h>
#include <stdlib.h>

bool rt_graph_infer_shapes(struct rt_graph *graph, const struct rt_shape inputs[],
                           struct rt_error *error) {
    assert(graph->output_count > 0 && !graph->shapes);
    struct rt_shape *shapes = graph->shapes = rt_allocate(graph->node_count, sizeof *shapes);
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct rt_graph_node *node = &graph->nodes[i];
        if (!node->op.type) {
            shapes[i] = node->constant ? node->constant->shape : inputs[node->argument];
            continue;
        }
        struct rt_shape operands[RT_MAX_INPUTS];
        for (size_t k = 0; k < node->input_count; k++)
            operands[k] = shapes[node->inputs[k]];
        if (!rt_op_infer_shape(&node->op, operands, node->input_count, &shapes[i], error))
            return false;
    }
    return true;
}

bool rt_graph_infer_types(struct rt_graph *graph, const enum rt_dtype inputs[],
                          struct rt_error *error) {
    assert(graph->output_count > 0 && !graph->dtypes);
    enum rt_dtype *dtypes = graph->dtypes = rt_allocate(graph->node_count, sizeof *dtypes);
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct rt_graph_node *node = &graph->nodes[i];
        if (!node->op.type) {
            dtypes[i] = node->constant ? node->constant->dtype : inputs[node->argument];
            continue;
        }
        enum rt_dtype operands[RT_MAX_INPUTS];
        for (size_t k = 0; k < node->input_count; k++)
            operands[k] = dtypes[node->inputs[k]];
        if (!rt_op_infer_type(&node->op, operands, node->input_count, &dtypes[i], error))
            return false;
    }
    return true;
}

void rt_graph_erase_shapes(struct rt_graph *graph) {
    free(graph->shapes);
    graph->shapes = NULL;
}

void rt_graph_erase_types(struct rt_graph *graph) {
    free(graph->dtypes);
    graph->dtypes = NULL;
}
