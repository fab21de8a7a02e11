/* Finds chains of pointwise operators in which each value has no use but the next step. */
#include "runtime/graph/fused.h"

#include <stdlib.h>

struct link {
    size_t uses;
    size_t steps, operands; /* of the chain that ends here */
    size_t chained_input;   /* which input is the previous step, if `steps` exceeds 1 */
    bool absorbed;          /* a later step continues the chain */
    rt_node copy;           /* in the new graph */
};

static bool is_pointwise(const struct rt_graph_node *node) {
    return node->op.type && node->op.type->pointwise;
}

/* A post-op always has the chain's value on its left. */
static bool may_chain(const struct rt_graph_node *node, size_t input) {
    enum rt_algorithm algorithm = node->op.params.function.algorithm;
    return input == 0 || (algorithm != RT_SUBTRACT && algorithm != RT_DIVIDE);
}

static void count_uses(const struct rt_graph *graph, struct link links[]) {
    for (size_t i = 0; i < graph->output_count; i++)
        links[graph->outputs[i]].uses++;
    for (size_t i = graph->node_count; i-- > 0;)
        for (size_t k = 0; links[i].uses > 0 && k < graph->nodes[i].input_count; k++)
            links[graph->nodes[i].inputs[k]].uses++;
}

static void extend_chain(const struct rt_graph_node *node, struct link *link, struct link links[]) {
    link->steps = 1;
    link->operands = node->input_count;
    for (size_t k = 0; k < node->input_count && may_chain(node, k); k++) {
        struct link *previous = &links[node->inputs[k]];
        size_t operands = previous->operands + node->input_count - 1;
        if (previous->steps > 0 && previous->uses == 1 && previous->steps < RT_FUSED_STEPS &&
            operands <= RT_FUSED_INPUTS) {
            previous->absorbed = true;
            link->steps = previous->steps + 1;
            link->operands = operands;
            link->chained_input = k;
            return;
        }
    }
}

/* A fused operator in the making: its subgraph, and the outer node behind each of its inputs. */
struct chain {
    struct rt_graph subgraph;
    rt_node operands[RT_FUSED_INPUTS];
};

static rt_node add_operand(struct chain *chain, const struct link *source) {
    chain->operands[chain->subgraph.input_count] = source->copy;
    return rt_graph_input(&chain->subgraph);
}

static rt_node add_steps(struct chain *chain, const struct rt_graph *graph,
                         const struct link links[], rt_node last) {
    const struct rt_graph_node *node = &graph->nodes[last];
    size_t chained = links[last].chained_input;
    rt_node previous = node->inputs[chained];
    rt_node inputs[2] = {links[last].steps > 1 ? add_steps(chain, graph, links, previous)
                                               : add_operand(chain, &links[previous])};
    if (node->input_count == 2)
        inputs[1] = add_operand(chain, &links[node->inputs[1 - chained]]);
    return rt_graph_add(&chain->subgraph, node->op, inputs, node->input_count);
}

static rt_node copy_node(struct rt_graph *fused, const struct rt_graph *graph,
                         const struct link links[], rt_node index) {
    const struct rt_graph_node *node = &graph->nodes[index];
    if (node->constant)
        return rt_graph_constant(fused, node->constant);
    if (!node->op.type)
        return node->argument;
    if (links[index].steps > 1) {
        struct chain chain = {0};
        rt_graph_output(&chain.subgraph, add_steps(&chain, graph, links, index));
        struct rt_op op = rt_fused_create(&chain.subgraph);
        op.name = node->op.name;
        op.output_name = node->op.output_name;
        return rt_graph_add(fused, op, chain.operands, links[index].operands);
    }
    rt_node inputs[RT_MAX_INPUTS];
    for (size_t k = 0; k < node->input_count; k++)
        inputs[k] = links[node->inputs[k]].copy;
    return rt_graph_add(fused, node->op, inputs, node->input_count);
}

struct rt_graph rt_graph_fuse(const struct rt_graph *graph) {
    struct link *links = rt_allocate(graph->node_count, sizeof *links);
    count_uses(graph, links);
    for (size_t i = 0; i < graph->node_count; i++)
        if (links[i].uses > 0 && is_pointwise(&graph->nodes[i]))
            extend_chain(&graph->nodes[i], &links[i], links);

    struct rt_graph fused = {0};
    for (size_t i = 0; i < graph->input_count; i++)
        rt_graph_input(&fused);
    for (size_t i = 0; i < graph->node_count; i++)
        if (links[i].uses > 0 && !links[i].absorbed)
            links[i].copy = copy_node(&fused, graph, links, i);
    for (size_t i = 0; i < graph->output_count; i++)
        rt_graph_output(&fused, links[graph->outputs[i]].copy);
    free(links);
    return fused;
}
