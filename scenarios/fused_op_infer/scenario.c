/* Clients call one cached graph, each time with a new batch size, so each call infers shapes and
 * types anew. The graph's two operators are fused, and all the calls share that fused operator. */
#include "scenarios/support/support.h"

/* Enough calls for real threads to overlap now and then on a busy machine, as TSan needs. */
enum { CLIENTS = 2, CALLS = 6 };

static struct rt_cached_graph *network;
static struct rt_array *batches[CLIENTS][CALLS];

static void prepare(struct rt_runtime *runtime) {
    struct rt_graph graph = {0};
    rt_node data = rt_graph_input(&graph);
    rt_node bias = rb_constant(&graph, runtime, "bias", RT_SHAPE(8), 1);
    rt_node shifted = rt_graph_add(&graph, rt_arithmetic(RT_ADD), RT_NODES(data, bias));
    network = rb_compile(runtime, &graph, rt_graph_add(&graph, rt_relu(), RT_NODES(shifted)));
    for (int i = 0; i < CLIENTS * CALLS; i++)
        batches[i / CALLS][i % CALLS] = rb_input(runtime, "batch", RT_SHAPE(i + 1, 8), RT_PLAIN, 2);
}

static void client(int index) {
    static struct rb_oracle oracles[CLIENTS][CALLS];
    struct rt_array *results[CALLS];
    for (int i = 0; i < CALLS; i++)
        results[i] = rb_call(network, RT_INPUTS(batches[index][i]));
    for (int i = 0; i < CALLS; i++) {
        rb_check(&oracles[index][i], "relu of the shifted batch", results[i]);
        RB_RELEASE(results[i], batches[index][i]);
    }
}

static void run(void) {
    rb_run_clients(CLIENTS, client);
    rt_cached_graph_destroy(network);
}

int main(void) {
    return rb_scenario_main((struct rb_scenario){.workers = 2, .prepare = prepare, .run = run});
}
