/* Building a graph. */
#include "runtime/graph/passes.h"

#include <stdlib.h>
#include <string.h>

static rt_node append(struct rt_graph *graph, const struct rt_graph_node *node) {
    if (graph->node_count == graph->node_capacity) {
        graph->node_capacity = graph->node_capacity * 2 + 4;
        graph->nodes = rt_reallocate(graph->nodes, graph->node_capacity, sizeof *node);
    }
    graph->nodes[graph->node_count] = *node;
    return graph->node_count++;
}

/* Returns a node that does not exist. Using it is a later mistake, and so goes unreported. */
static rt_node note_mistake(struct rt_graph *graph, const struct rt_error *mistake) {
    if (!graph->mistake)
        graph->mistake = memcpy(rt_allocate(1, sizeof *mistake), mistake, sizeof *mistake);
    return SIZE_MAX;
}

rt_node rt_graph_input(struct rt_graph *graph) {
    return append(graph, &(struct rt_graph_node){.argument = graph->input_count++});
}

rt_node rt_graph_constant(struct rt_graph *graph, const struct rt_array *array) {
    if (!array)
        return note_mistake(graph, &(struct rt_error){"a constant is NULL"});
    return append(graph, &(struct rt_graph_node){.constant = rt_array_share(array)});
}

rt_node rt_graph_add(struct rt_graph *graph, struct rt_op op, const rt_node inputs[],
                     size_t count) {
    struct rt_error error;
    if (!rt_op_check_arity(&op, count, &error))
        return note_mistake(graph, &error);
    struct rt_graph_node node = {.op = op, .input_count = count};
    for (size_t i = 0; i < count; i++) {
        if (inputs[i] >= graph->node_count) {
            rt_error_set(&error, "%s: input %zu is not a node of this graph", op.type->name, i);
            return note_mistake(graph, &error);
        }
        node.inputs[i] = inputs[i];
    }
    return append(graph, &node);
}

void rt_graph_output(struct rt_graph *graph, rt_node node) {
    if (node >= graph->node_count) {
        note_mistake(graph, &(struct rt_error){"an output is not a node of this graph"});
        return;
    }
    graph->outputs = rt_reallocate(graph->outputs, graph->output_count + 1, sizeof node);
    graph->outputs[graph->output_count++] = node;
}

struct rt_graph rt_graph_move(struct rt_graph *graph) {
    struct rt_graph moved = *graph;
    *graph = (struct rt_graph){0};
    return moved;
}

void rt_graph_clear(struct rt_graph *graph) {
    struct rt_graph old = rt_graph_move(graph);
    for (size_t i = 0; i < old.node_count; i++)
        rt_array_release(old.nodes[i].constant);
    free(old.nodes);
    free(old.outputs);
    free(old.shapes);
    free(old.dtypes);
    free(old.mistake);
}
