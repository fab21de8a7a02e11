#include "runtime/graph/fused.h"
#include "tests/runtime/reference.h"

#include <string.h>

static struct rt_graph graph;
static struct rt_cached_graph *cached;

static void stop(void) {
    rt_cached_graph_destroy(cached);
    rt_graph_clear(&graph);
    stop_runtime();
}

TestSuite(graph, .init = start_runtime, .fini = stop);

#define ADD(op, ...) rt_graph_add(&graph, op, RT_NODES(__VA_ARGS__))

static bool compile(void) {
    rt_cached_graph_destroy(cached);
    cached = rt_cached_graph_create(runtime, &graph, &error);
    rt_graph_clear(&graph);
    return cached != NULL;
}

static struct rt_array *call(const struct rt_array *const inputs[], size_t count) {
    struct rt_array *output = NULL;
    must(rt_cached_graph_call(cached, inputs, count, &output, &error));
    return owned(output);
}

/* Makes `output` the result, and checks the names of the operators that are left after fusion. */
static void expect_fusion(rt_node output, const char *expected) {
    rt_graph_output(&graph, output);
    struct rt_graph fused = rt_graph_fuse(&graph);
    char names[200] = "";
    char *end = names;
    for (size_t i = 0; i < fused.node_count; i++) {
        const struct rt_op *op = &fused.nodes[i].op;
        if (op->type)
            end = stpcpy(stpcpy(end, end == names ? "" : " "), op->type->name);
        if (op->state)
            rt_fused_delete(runtime->engine, op);
    }
    cr_expect_str_eq(names, expected);
    rt_graph_clear(&fused);
    rt_graph_clear(&graph);
}

Test(graph, a_chain_fuses_and_unused_nodes_go) {
    rt_node x = rt_graph_input(&graph);
    rt_node sum = ADD(rt_arithmetic(RT_ADD), x, ADD(rt_relu(), ADD(rt_softmax(0), x)));
    ADD(rt_softmax(0), sum);
    expect_fusion(ADD(rt_relu(), sum), "softmax fused");
}

Test(graph, a_value_with_another_use_ends_a_chain) {
    rt_node shared = ADD(rt_relu(), rt_graph_input(&graph));
    expect_fusion(ADD(rt_arithmetic(RT_ADD), shared, shared), "activation arithmetic");

    rt_node shown = ADD(rt_relu(), rt_graph_input(&graph));
    rt_graph_output(&graph, shown);
    expect_fusion(ADD(rt_relu(), shown), "activation activation");
}

Test(graph, a_subtrahend_does_not_fuse) {
    rt_node x = rt_graph_input(&graph);
    expect_fusion(ADD(rt_arithmetic(RT_SUBTRACT), x, ADD(rt_relu(), x)), "activation arithmetic");
}

Test(graph, a_long_chain_is_split) {
    rt_node x = rt_graph_input(&graph);
    for (int i = 0; i < 2 * RT_FUSED_STEPS + 1; i++)
        x = ADD(rt_relu(), x);
    expect_fusion(x, "fused fused activation");
}

Test(graph, the_plan_runs_a_chain_in_two_buffers_and_the_output) {
    rt_node x = rt_graph_input(&graph);
    for (int i = 0; i < 10; i++)
        x = i == 5 ? ADD(rt_concat(0), x, x) : ADD(rt_softmax(0), x);
    rt_graph_output(&graph, ADD(rt_cast(RT_U8), x));
    const struct rt_array *input = blank(RT_SHAPE(25), RT_F32);
    struct rt_plan *plan = rt_plan_create(&graph, &input, &error);
    must(plan);
    cr_assert_eq(plan->buffer_count, 3);
    cr_expect_arr_eq(plan->buffer_sizes, ((size_t[]){200, 200, 50}), 3 * sizeof(size_t));
    rt_plan_release(plan);
}

Test(graph, the_plan_keeps_parallel_branches_out_of_each_others_buffers) {
    rt_node stem = ADD(rt_softmax(0), rt_graph_input(&graph));
    rt_node within_left = ADD(rt_softmax(0), stem);
    rt_node left = ADD(rt_softmax(0), within_left);
    rt_node right = ADD(rt_softmax(0), stem);
    rt_node joined = ADD(rt_concat(0), left, right);
    rt_graph_output(&graph, ADD(rt_softmax(0), joined));
    const struct rt_array *input = blank(RT_SHAPE(4), RT_F32);
    struct rt_plan *plan = rt_plan_create(&graph, &input, &error);
    must(plan);
    cr_expect_neq(plan->buffers[right], plan->buffers[within_left]);
    cr_expect_eq(plan->buffer_count, 5, "the concat takes one that the branches have left");
    rt_plan_release(plan);
}

/* A graph in the making, with what each of its nodes should hold. */
enum { LEAVES = 3, NODES = 24 };
static struct values expected[NODES];

/* Favours the latest node, which makes chains. */
static rt_node draw_node(void) {
    int last = (int)graph.node_count - 1;
    return (rt_node)(draw(0, 2) ? last : draw(0, last));
}

/* Only steps that keep values small and errors from growing, however many follow each other. */
static void add_drawn_node(void) {
    static const struct rt_function activations[] = {
        {RT_RELU, 0.5F, 0}, {RT_RELU, 0, 0}, {RT_LINEAR, 1, -1}, {RT_LINEAR, -0.5F, 1},
        {RT_CLIP, -1, 2},   {RT_ABS, 0, 0},  {RT_TANH, 0, 0}};
    static const enum rt_algorithm arithmetic[] = {RT_ADD, RT_SUBTRACT, RT_MAXIMUM, RT_MINIMUM};
    struct values *result = &expected[graph.node_count];
    rt_node x = draw_node();
    int kind = draw(0, 7);
    if (kind == 0) {
        *result = reference_softmax(expected[x], 0);
        ADD(rt_softmax(0), x);
    } else if (kind < 4) {
        struct rt_function f = activations[draw(0, RT_COUNT(activations) - 1)];
        *result = reference_activation(expected[x], f);
        ADD(rt_activation(f.algorithm, f.alpha, f.beta), x);
    } else {
        rt_node y = (rt_node)draw(0, draw(0, 3) ? LEAVES - 1 : (int)graph.node_count - 1);
        rt_node left = kind == 4 ? y : x;
        rt_node right = kind == 4 ? x : y;
        enum rt_algorithm algorithm = arithmetic[draw(0, RT_COUNT(arithmetic) - 1)];
        *result = reference_arithmetic(expected[left], expected[right], algorithm);
        ADD(rt_arithmetic(algorithm), left, right);
    }
}

Test(graph, random_graphs_match_the_reference) {
    for (int round = 0; round < 150; round++) {
        struct rt_shape shape = draw_shape(1);
        const struct rt_array *leaves[LEAVES];
        for (int i = 0; i < LEAVES; i++) {
            expected[i] = draw_values(draw_broadcastable(shape), -3, 3);
            leaves[i] = upload(expected[i]);
        }
        rt_graph_constant(&graph, leaves[0]);
        rt_graph_input(&graph);
        rt_graph_input(&graph);
        for (int steps = draw(1, NODES - LEAVES); steps > 0; steps--)
            add_drawn_node();
        rt_node results[] = {graph.node_count - 1, (rt_node)draw(0, (int)graph.node_count - 1)};
        rt_graph_output(&graph, results[0]);
        rt_graph_output(&graph, results[1]);
        must(compile());

        struct rt_array *outputs[2];
        must(rt_cached_graph_call(cached, &leaves[1], 2, outputs, &error));
        for (int i = 0; i < 2; i++)
            expect_values(owned(outputs[i]), expected[results[i]], 1e-4);
    }
}

/* Compiles clip((x + first) * second), one fused operator, and holds it to the reference. */
static struct rt_array *check_fused_chain(struct rt_shape shape, enum rt_layout layout,
                                          struct rt_shape first, struct rt_shape second) {
    static const struct rt_function clip = {RT_CLIP, -5, 7};
    struct values x = draw_values(shape, -3, 3);
    struct values addend = draw_values(first, -3, 3);
    struct values factor = draw_values(second, -3, 3);
    rt_node node = rt_graph_input(&graph);
    node = ADD(rt_arithmetic(RT_ADD), node, rt_graph_constant(&graph, upload(addend)));
    node = ADD(rt_arithmetic(RT_MULTIPLY), node, rt_graph_constant(&graph, upload(factor)));
    rt_graph_output(&graph, ADD(rt_activation(clip.algorithm, clip.alpha, clip.beta), node));
    must(compile());
    struct rt_array *output = call(RT_INPUTS(upload_as(x, RT_F32, layout)));
    x = reference_arithmetic(reference_arithmetic(x, addend, RT_ADD), factor, RT_MULTIPLY);
    expect_values(output, reference_activation(x, clip), 0);
    return output;
}

Test(graph, fused_steps_of_one_algorithm_keep_their_own_parameters) {
    rt_node x = ADD(rt_activation(RT_LINEAR, 2, 0), rt_graph_input(&graph));
    rt_graph_output(&graph, ADD(rt_activation(RT_LINEAR, 3, 1), ADD(rt_relu(), x)));
    must(compile());
    struct rt_array *input = upload((struct values){RT_SHAPE(2), (double[]){-1, 1}});
    expect_values(call(RT_INPUTS(input)), (struct values){RT_SHAPE(2), (double[]){1, 7}}, 0);
}

/* The whole image, one number, one for each channel, or any other broadcast. */
enum { OPERAND_KINDS = 4 };
static struct rt_shape operand_shape(int kind, struct rt_shape image) {
    const struct rt_shape shapes[OPERAND_KINDS] = {
        image, RT_SHAPE(1), RT_SHAPE(image.dims[1], 1, 1), draw_broadcastable(image)};
    return shapes[kind];
}

Test(graph, a_fused_chain_matches_the_reference_in_every_layout_with_every_kind_of_operand) {
    static const int channels[] = {5, 8, 16, 20, 24, 48};
    for (size_t i = 0; i < RT_COUNT(channels); i++)
        for (int layout = RT_PLAIN; layout <= RT_NCHW16C; layout++)
            for (int kinds = 0; kinds < OPERAND_KINDS * OPERAND_KINDS; kinds++) {
                struct rt_shape image = {.rank = 4};
                for (int axis = 0; axis < 4; axis++)
                    image.dims[axis] = axis == 1 ? channels[i] : draw(1, 4);
                struct rt_shape first = operand_shape(kinds / OPERAND_KINDS, image);
                check_fused_chain(image, (enum rt_layout)layout, first,
                                  operand_shape(kinds % OPERAND_KINDS, image));
            }
}

Test(graph, a_fused_chain_stays_blocked_unless_it_broadcasts_more_than_a_number) {
    struct rt_shape image = RT_SHAPE(1, 24, 2, 2);
    cr_expect_eq(state_of(check_fused_chain(image, RT_NCHW8C, image, RT_SHAPE(1))).layout,
                 RT_NCHW8C);
    cr_expect_eq(state_of(check_fused_chain(image, RT_NCHW8C, image, RT_SHAPE(24, 1, 1))).layout,
                 RT_PLAIN);
}

static rt_node add_convolution(rt_node image, struct values *values, int outputs) {
    static const struct rt_window same = {{3, 3}, {1, 1}, {1, 1}, .dilation = {1, 1}};
    struct values weights = draw_values(RT_SHAPE(outputs, values->shape.dims[1], 3, 3), -1, 1);
    *values = reference_convolution(*values, weights, (struct values){0}, same, 1);
    return ADD(rt_convolution(same, 1), image, rt_graph_constant(&graph, upload(weights)));
}

/* Each layer gets the layout that the one before it chose, in a buffer that the plan reuses. */
Test(graph, residual_networks_match_the_reference) {
    static const struct rt_window pairs = {{2, 2}, {2, 2}, {1, 1}, .dilation = {1, 1}};
    for (int round = 0; round < 24; round++) {
        struct rt_shape shape = RT_SHAPE(1 + round % 2, draw_channels(), 1 + round % 5, 3);
        struct values stem = draw_values(shape, -3, 3);
        struct rt_array *image = upload(stem);
        int channels = round % 4 ? 8 * draw(1, 4) : draw_channels();
        rt_node shortcut = add_convolution(rt_graph_input(&graph), &stem, channels);
        struct values x = stem;
        rt_node node = add_convolution(shortcut, &x, channels);
        node = ADD(rt_relu(), ADD(rt_arithmetic(RT_ADD), node, shortcut));
        x = reference_activation(reference_arithmetic(x, stem, RT_ADD),
                                 (struct rt_function){.algorithm = RT_RELU});
        node = ADD(rt_pooling(RT_POOL_AVERAGE_PADDED, pairs), ADD(rt_concat(1), node, shortcut));
        x = reference_pooling(reference_concat(x, stem, 1), RT_POOL_AVERAGE_PADDED, pairs);
        rt_graph_output(&graph, node);
        must(compile());
        expect_values(call(RT_INPUTS(image)), x, 0);
    }
}

/* 1 - 2 * relu(x), as one fused operator. */
static void compile_fused_pair(void) {
    rt_node rectified = ADD(rt_relu(), rt_graph_input(&graph));
    rt_graph_output(&graph, ADD(rt_activation(RT_LINEAR, -2, 1), rectified));
    must(compile());
}

Test(graph, queued_calls_survive_more_shapes_than_are_cached_and_the_graphs_end) {
    enum { CALLS = 2 * RT_FUSED_KERNELS };
    compile_fused_pair();
    struct rt_array *ones = upload(draw_values(RT_SHAPE(CALLS), 1, 1));
    struct rt_array *outputs[CALLS];
    close_gate(ones);
    for (int i = 0; i < CALLS; i++)
        outputs[i] = call(RT_INPUTS(owned(rt_array_slice(ones, 0, i + 1, &error))));
    rt_cached_graph_destroy(cached);
    cached = NULL;
    open_gate();
    for (int i = 0; i < CALLS; i++)
        expect_values(outputs[i], draw_values(RT_SHAPE(i + 1), -1, -1), 0);
}

/* Returns NULL if every call gave the right answer. */
static void *call_with_many_shapes(void *ones) {
    for (int round = 0; round < 200; round++) {
        struct rt_error failure;
        float values[20];
        int length = 1 + round % 20;
        struct rt_array *input = rt_array_slice(ones, 0, length, &failure);
        struct rt_array *output = NULL;
        bool right = rt_cached_graph_call(cached, RT_INPUTS(input), &output, &failure) &&
                     rt_array_read(output, values, (size_t)length * sizeof(float), &failure) &&
                     values[length - 1] == -1;
        rt_array_release(output);
        rt_array_release(input);
        if (!right)
            return ones;
    }
    return NULL;
}

Test(graph, many_threads_may_call_one_cached_graph) {
    compile_fused_pair();
    struct rt_array *ones = upload(draw_values(RT_SHAPE(20), 1, 1));
    pthread_t threads[4];
    for (size_t i = 0; i < RT_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, call_with_many_shapes, ones);
    for (size_t i = 0; i < RT_COUNT(threads); i++) {
        void *failed = NULL;
        pthread_join(threads[i], &failed);
        cr_expect_null(failed);
    }
}

Test(graph, a_call_with_bad_inputs_names_the_operator_and_leaves_the_graph_usable) {
    rt_node x = rt_graph_input(&graph);
    rt_graph_output(&graph, ADD(rt_relu(), ADD(rt_arithmetic(RT_ADD), x, rt_graph_input(&graph))));
    must(compile());
    struct rt_array *two = upload(draw_values(RT_SHAPE(2), 1, 1));
    struct rt_array *output = NULL;
    must_fail(
        rt_cached_graph_call(cached, RT_INPUTS(two, blank(RT_SHAPE(3), RT_F32)), &output, &error),
        "fused: arithmetic: shapes 2 and 3 cannot be broadcast together");
    must_fail(
        rt_cached_graph_call(cached, RT_INPUTS(two, blank(RT_SHAPE(2), RT_S8)), &output, &error),
        "fused: arithmetic: input 1 is s8; cast it to f32");
    must_fail(rt_cached_graph_call(cached, RT_INPUTS(two), &output, &error),
              "graph: takes 2 inputs, not 1");
    must_fail(rt_cached_graph_call(cached, RT_INPUTS(two, NULL), &output, &error),
              "graph: input 1 is NULL");
    expect_values(call(RT_INPUTS(two, two)), draw_values(RT_SHAPE(2), 2, 2), 0);
}

Test(graph, the_first_mistake_in_building_is_reported) {
    must_fail(compile(), "graph: there is no output; name one with rt_graph_output");
    rt_graph_output(&graph, ADD(rt_relu(), ADD(rt_matmul(), rt_graph_input(&graph))));
    must_fail(compile(), "graph: matmul: takes 2 inputs, not 1");
    rt_graph_output(&graph, ADD(rt_relu(), 7));
    must_fail(compile(), "graph: activation: input 0 is not a node of this graph");
    rt_graph_output(&graph, rt_graph_constant(&graph, NULL));
    must_fail(compile(), "graph: a constant is NULL");
}
