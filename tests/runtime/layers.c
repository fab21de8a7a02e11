/* The operators with windows or weights, against the scalar references, over drawn shapes and
 * layouts. Small whole numbers make sums of products exact, so those need no tolerance. */
#include "tests/runtime/reference.h"

RUNTIME_SUITE(layers);

enum { ROUNDS = 120 };

static struct values draw_small(struct rt_shape shape) {
    return draw_values(shape, -3, 3);
}

/* An image that the window fits into. */
static struct values draw_image(int channels, struct rt_window window) {
    struct rt_shape shape = RT_SHAPE(draw(1, 2), channels, 0, 0);
    for (int axis = 0; axis < 2; axis++) {
        int least = (window.size[axis] - 1) * window.dilation[axis] + 1 - 2 * window.padding[axis] -
                    window.extra_padding[axis];
        shape.dims[2 + axis] = (least < 1 ? 1 : least) + draw(0, 5);
    }
    return draw_small(shape);
}

/* Holds the layer to `expected`, often with a bias, an addend or an activation after that. */
static void check_layer(struct rt_op op, struct values data, struct values weights,
                        struct values bias, struct values expected) {
    static const struct rt_function leaky = {RT_RELU, 0.5F, 0};
    struct values addend = draw_small(expected.shape);
    const struct rt_array *arrays[] = {upload(data), upload(weights), bias.at ? upload(bias) : NULL,
                                       upload(addend)};
    size_t count = !bias.at ? 2 : (size_t)draw(3, 4);
    if (count == 4) {
        op = rt_then_add(op);
        expected = reference_arithmetic(expected, addend, RT_ADD);
    }
    if (draw(0, 2) == 0) {
        op = rt_then_activate(op, leaky);
        expected = reference_activation(expected, leaky);
    }
    expect_values(apply(op, arrays, count), expected, 0);
}

static struct values draw_bias(int outputs) {
    return draw(0, 2) ? draw_small(RT_SHAPE(outputs)) : (struct values){0};
}

static void check_convolution(int groups, int inputs, int outputs) {
    struct rt_window window;
    for (int axis = 0; axis < 2; axis++) {
        window.size[axis] = draw(1, 3);
        window.stride[axis] = draw(1, 3);
        window.padding[axis] = draw(0, 2);
        window.dilation[axis] = draw(1, 2);
        window.extra_padding[axis] = draw(0, 1) ? 0 : draw(0, 2) - window.padding[axis];
    }
    struct values image = draw_image(groups * inputs, window);
    struct values weights =
        draw_small(RT_SHAPE(groups * outputs, inputs, window.size[0], window.size[1]));
    struct values bias = draw_bias(groups * outputs);
    check_layer(rt_convolution(window, groups), image, weights, bias,
                reference_convolution(image, weights, bias, window, groups));
}

Test(layers, convolution_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        int inputs = draw_channels();
        check_convolution(1, inputs, draw_channels());
    }
}

Test(layers, grouped_convolution_matches_the_reference) {
    static const int widths[] = {1, 2, 3, 8, 16};
    for (int round = 0; round < ROUNDS; round++) {
        int groups = draw(2, 4);
        int inputs = widths[draw(0, 4)];
        check_convolution(groups, inputs, widths[draw(0, 4)]);
    }
}

Test(layers, depthwise_convolution_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++)
        check_convolution(draw_channels(), 1, 1);
}

Test(layers, a_convolution_of_whole_blocks_leaves_its_output_blocked) {
    struct rt_array *image = upload_as(draw_small(RT_SHAPE(1, 3, 4, 4)), RT_F32, RT_PLAIN);
    struct rt_op op = rt_convolution((struct rt_window){0}, 1);
    struct rt_array *eight = apply(op, RT_INPUTS(image, upload(draw_small(RT_SHAPE(8, 3, 1, 1)))));
    struct rt_array *nine = apply(op, RT_INPUTS(image, upload(draw_small(RT_SHAPE(9, 3, 1, 1)))));
    cr_expect_eq(state_of(eight).layout, RT_NCHW8C);
    cr_expect_eq(state_of(nine).layout, RT_PLAIN);
}

Test(layers, fully_connected_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        int batch = draw(1, 5);
        int channels = draw_channels();
        int side = draw(0, 3);
        int outputs = draw_channels();
        struct values data =
            draw_small(side ? RT_SHAPE(batch, channels, side, 2) : RT_SHAPE(batch, channels));
        struct values weights =
            draw_small(RT_SHAPE(outputs, side ? channels * side * 2 : channels));
        struct values bias = draw_bias(outputs);
        check_layer(rt_fully_connected(), data, weights, bias,
                    reference_fully_connected(data, weights, bias));
    }
}

Test(layers, dense_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        struct values data = draw_small(draw_shape(1));
        int last = data.shape.rank - 1, depth = data.shape.dims[last], outputs = draw_channels();
        struct values weights = draw_small(RT_SHAPE(outputs, depth)), bias = draw_bias(outputs);
        struct values rows = {RT_SHAPE((int)rt_shape_elements(&data.shape) / depth, depth),
                              data.at};
        struct values expected = reference_fully_connected(rows, weights, bias);
        expected.shape = data.shape;
        expected.shape.dims[last] = outputs;
        check_layer(rt_dense(), data, weights, bias, expected);
    }
}

Test(layers, layer_norm_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        struct values data = draw_small(draw_shape(1));
        struct rt_shape row = RT_SHAPE(data.shape.dims[data.shape.rank - 1]);
        struct values scale = draw_small(row), shift = draw_small(row);
        expect_values(
            apply(rt_layer_norm(0.25F), RT_INPUTS(upload(data), upload(scale), upload(shift))),
            reference_layer_norm(data, scale, shift, 0.25), 1e-5);
    }
}

Test(layers, convolutions_match_the_reference_with_threads_and_the_cpus_own_layout) {
    rt_runtime_destroy(runtime);
    start_runtime_with((struct rt_options){2, .kernel_threads = 2, .chooses_layouts = true});
    for (int round = 0; round < ROUNDS / 2; round++) {
        int groups = round % 3 ? 1 : draw(2, 3), inputs = draw_channels();
        check_convolution(groups, inputs, draw_channels());
    }
}

Test(layers, matmul_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        int rank = draw(2, RT_MAX_RANK);
        struct rt_shape left = {.rank = rank};
        struct rt_shape right = {.rank = rank};
        for (int axis = 0; axis < rank - 2; axis++) {
            int size = draw(1, 3);
            left.dims[axis] = draw(0, 3) ? size : 1;
            right.dims[axis] = draw(0, 3) ? size : 1;
        }
        left.dims[rank - 2] = draw_channels();
        left.dims[rank - 1] = right.dims[rank - 2] = draw_channels();
        right.dims[rank - 1] = draw_channels();
        struct values a = draw_small(left);
        struct values b = draw_small(right);
        expect_values(apply(rt_matmul(), RT_INPUTS(upload(a), upload(b))), reference_matmul(a, b),
                      0);
    }
}

Test(layers, pooling_matches_the_reference) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        struct rt_window window = {.dilation = {1, 1}};
        for (int axis = 0; axis < 2; axis++) {
            window.size[axis] = draw(1, 4);
            window.stride[axis] = draw(1, 3);
            window.padding[axis] = draw(0, window.size[axis] - 1);
            window.extra_padding[axis] = draw(0, window.size[axis] - 1) - window.padding[axis];
        }
        enum rt_algorithm algorithm = (enum rt_algorithm)draw(RT_POOL_MAX, RT_POOL_AVERAGE_PADDED);
        struct values image = draw_image(draw_channels(), window);
        expect_values(apply(rt_pooling(algorithm, window), RT_INPUTS(upload(image))),
                      reference_pooling(image, algorithm, window), 1e-6);
    }
}

Test(layers, a_window_without_a_size_pools_the_whole_image) {
    struct values image = draw_small(RT_SHAPE(2, 8, 5, 3));
    struct rt_window whole = {.size = {5, 3}, .stride = {1, 1}, .dilation = {1, 1}};
    expect_values(
        apply(rt_pooling(RT_POOL_AVERAGE, (struct rt_window){0}), RT_INPUTS(upload(image))),
        reference_pooling(image, RT_POOL_AVERAGE, whole), 1e-6);
}
