/* A graph appends one plain channel to 32 blocked ones. The memory plan sizes the concat's buffer
 * for 33 channels. */
#include "scenarios/support/support.h"

static struct rt_cached_graph *network;
static struct rt_array *features, *depth, *roomy;

static void prepare(struct rt_runtime *runtime) {
    features = rb_input(runtime, "features", RT_SHAPE(1, 32, 8, 8), RT_NCHW8C, 1);
    depth = rb_input(runtime, "depth", RT_SHAPE(1, 1, 8, 8), RT_PLAIN, 2);
    roomy = rb_input(runtime, "roomy", RT_SHAPE(1, 33, 8, 8), RT_NCHW8C, 3);

    struct rt_graph graph = {0};
    rt_node left = rt_graph_input(&graph);
    rt_node right = rt_graph_input(&graph);
    network =
        rb_compile(runtime, &graph, rt_graph_add(&graph, rt_concat(1), RT_NODES(left, right)));
}

static void finish(struct rt_array *joined) {
    static struct rb_oracle oracle;
    rb_check(&oracle, "joined channels", joined);
    RB_RELEASE(joined, features, depth, roomy);
    rt_cached_graph_destroy(network);
}

/* Uses no plan, and an output with room for padding. */
static void reference(void) {
    rb_apply_into(roomy, rt_concat(1), RT_INPUTS(features, depth));
    finish(rt_array_share(roomy));
}

static void run(void) {
    finish(rb_call(network, RT_INPUTS(features, depth)));
}

int main(void) {
    return rb_scenario_main(
        (struct rb_scenario){.workers = 2, .prepare = prepare, .run = run, .reference = reference});
}
