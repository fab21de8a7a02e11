/* What the loader folds and merges computes what the steps would, and takes fewer operations. */
#include "runtime/ndarray/chunk.h"
#include "tests/runtime/onnx/support.h"

#include <glib.h>
#include <math.h>

MODEL_SUITE(merging);

/* A tensor of the model, and what it must hold. */
struct tensor {
    const char *name;
    struct values values;
};

static struct tensor drawn_input(struct rt_shape shape) {
    return (struct tensor){onnx_input("x", shape), draw_values(shape, -3, 3)};
}

static struct tensor drawn_constant(struct rt_shape shape, int low, int high) {
    struct values values = draw_values(shape, low, high);
    return (struct tensor){constant(values), values};
}

static struct tensor combined(enum rt_algorithm algorithm, struct tensor left,
                              struct tensor right) {
    static const char *const names[] = {
        [RT_ADD] = "Add",    [RT_SUBTRACT] = "Sub", [RT_MULTIPLY] = "Mul",
        [RT_DIVIDE] = "Div", [RT_MAXIMUM] = "Max",  [RT_MINIMUM] = "Min"};
    return (struct tensor){NODE(names[algorithm], left.name, right.name),
                           reference_arithmetic(left.values, right.values, algorithm)};
}

static struct tensor convolved(struct tensor x) {
    static const struct rt_window same = {{3, 3}, {1, 1}, {1, 1}, .dilation = {1, 1}};
    int channels = x.values.shape.dims[1];
    struct tensor weights = drawn_constant(RT_SHAPE(channels, channels, 3, 3), -1, 1);
    struct tensor bias =
        draw(0, 1) ? drawn_constant(RT_SHAPE(channels), -2, 2) : (struct tensor){0};
    return (struct tensor){NODE("Conv pads=1,1,1,1", x.name, weights.name, bias.name),
                           reference_convolution(x.values, weights.values, bias.values, same, 1)};
}

static struct tensor multiplied(struct tensor x) {
    int width = x.values.shape.dims[3];
    struct tensor weights = drawn_constant(RT_SHAPE(width, width), -1, 1);
    weights.values.shape = RT_SHAPE(1, 1, width, width);
    return (struct tensor){NODE("MatMul", x.name, weights.name),
                           reference_matmul(x.values, weights.values)};
}

static struct tensor normalized(struct tensor x) {
    const char *names[4];
    struct values statistics[4];
    for (int i = 0; i < 4; i++)
        names[i] = constant(statistics[i] =
                                draw_values(RT_SHAPE(x.values.shape.dims[1]), i < 3 ? -2 : 1, 2));
    return (struct tensor){
        NODE("BatchNormalization epsilon=0.5", x.name, names[0], names[1], names[2], names[3]),
        reference_batch_norm(x.values, statistics, 0.5)};
}

static struct tensor activated(struct tensor x) {
    static const struct {
        const char *description;
        struct rt_function function;
    } choices[] = {{"Relu", {RT_RELU, 0, 0}},
                   {"LeakyRelu alpha=0.5", {RT_RELU, 0.5F, 0}},
                   {"Neg", {RT_LINEAR, -1, 0}},
                   {"Abs", {RT_ABS, 0, 0}},
                   {"Identity", {RT_LINEAR, 1, 0}}};
    int i = draw(0, RT_COUNT(choices) - 1);
    return (struct tensor){NODE(choices[i].description, x.name),
                           reference_activation(x.values, choices[i].function)};
}

static struct tensor next_step(struct tensor x, struct tensor earlier) {
    enum rt_algorithm algorithm = (enum rt_algorithm)draw(RT_ADD, RT_MINIMUM);
    struct rt_shape shape = x.values.shape;
    switch (draw(0, 7)) {
    case 0:
        return convolved(x);
    case 1:
        return multiplied(x);
    case 2:
        return normalized(x);
    case 3:
        return activated(x);
    case 4:
        return draw(0, 1) ? combined(RT_ADD, x, earlier) : combined(RT_ADD, earlier, x);
    case 5:
        return combined(algorithm, x, drawn_constant(RT_SHAPE(shape.dims[1], 1, 1), 1, 2));
    case 6:
        return combined(algorithm, x, drawn_constant(draw_broadcastable(shape), 1, 2));
    default:
        return combined(draw(0, 1) ? RT_SUBTRACT : RT_MULTIPLY,
                        drawn_constant(RT_SHAPE(shape.dims[3]), -2, 2), x);
    }
}

/* Rounding errors are of the size of the largest values on the way, and not of each result. */
static double tolerance_for(const struct tensor steps[], int count) {
    double largest = 1;
    for (const struct tensor *step = steps; step < steps + count; step++)
        for (size_t i = 0; step->values.at && i < rt_shape_elements(&step->values.shape); i++)
            largest = fmax(largest, fabs(step->values.at[i]));
    return 1e-5 * largest;
}

Test(merging, random_networks_match_the_reference) {
    enum { MOST_STEPS = 8 };
    for (int round = 0; round < 250; round++) {
        int channels = draw(0, 1) ? 8 : draw(1, 4);
        struct tensor steps[MOST_STEPS + 1] = {
            drawn_input(RT_SHAPE(1 + round % 2, channels, 1 + round % 3, 1 + round % 4))};
        int count = 2 + round % (MOST_STEPS - 1);
        steps[1] = draw(0, 1) ? convolved(steps[0]) : multiplied(steps[0]);
        for (int i = 2; i <= count; i++)
            steps[i] = next_step(steps[i - 1], steps[draw(0, i - 1)]);
        if (draw(0, 3) == 0)
            onnx_output(steps[draw(0, count)].name);
        expect_values(run(steps[count].name, steps[0].values), steps[count].values,
                      tolerance_for(steps, count + 1));
    }
}

Test(merging, random_chains_of_views_move_each_element_as_the_steps_would) {
    for (int round = 0; round < 200; round++) {
        struct tensor x = drawn_input(RT_SHAPE(1 + round % 3, 4, 2 + round % 2));
        for (size_t i = 0; i < rt_shape_elements(&x.values.shape); i++)
            x.values.at[i] = (double)i;
        struct values input = x.values;
        for (int steps = draw(1, 5); steps > 0; steps--) {
            const int *dims = x.values.shape.dims;
            int kind = draw(0, 3), axis = draw(0, 2), step = draw(0, 1) ? 2 : -1;
            if (kind == 0) {
                x.name = NODE("Reshape", x.name, INTEGERS(dims[2], -1, dims[0]));
                x.values.shape = RT_SHAPE(dims[2], dims[1], dims[0]);
            } else if (kind == 1) {
                x = (struct tensor){NODE("Transpose perm=1,2,0", x.name),
                                    reference_transpose(x.values, (int[]){1, 2, 0})};
            } else if (kind == 2) {
                x.name = NODE("Slice", x.name, INTEGERS(step > 0 ? 0 : -1), INTEGERS(100L * step),
                              INTEGERS(axis), INTEGERS(step));
                x.values = reference_slice(x.values, axis, step);
            } else {
                struct rt_shape wider = x.values.shape;
                wider.dims[axis] += wider.dims[axis] == 1;
                x.name =
                    NODE("Expand", x.name, INTEGERS(wider.dims[0], wider.dims[1], wider.dims[2]));
                x.values = reference_arithmetic(x.values, zeros(wider), RT_ADD);
            }
        }
        expect_values(run(x.name, input), x.values, 0);
    }
}

/* ---- How many operators are left ---- */

static size_t operators(void) {
    return rt_cached_graph_operators(model->graph);
}

Test(merging, a_batch_norm_a_shortcut_and_an_activation_become_part_of_the_convolution) {
    struct tensor x = drawn_input(RT_SHAPE(1, 8, 3, 3));
    struct tensor sum = combined(RT_ADD, normalized(convolved(x)), x);
    expect_values(run(NODE("Relu", sum.name), x.values),
                  reference_activation(sum.values, (struct rt_function){.algorithm = RT_RELU}),
                  1e-4);
    cr_expect_eq(operators(), 1);
}

Test(merging, arithmetic_on_shapes_is_done_as_the_model_loads) {
    struct tensor x = drawn_input(RT_SHAPE(2, 3, 4));
    const char *rows = NODE("Mul", NODE("Gather", NODE("Shape", x.name), INTEGERS(0)), INTEGERS(2));
    const char *reshaped = NODE("Reshape", x.name, NODE("Concat axis=0", rows, INTEGERS(-1)));
    expect_values(run(reshaped, x.values), (struct values){RT_SHAPE(4, 6), x.values.at}, 0);
    cr_expect_eq(operators(), 1);
}

Test(merging, the_steps_of_a_gelu_become_part_of_the_layer_wherever_the_half_goes) {
    for (int place = 0; place < 3; place++) {
        struct tensor input = drawn_input(RT_SHAPE(1, 1, 2, 5)), x = multiplied(input);
        const char *gate =
            NODE("Add", NODE("Erf", NODE("Div", x.name, NUMBER(M_SQRT2))), NUMBER(1));
        const char *half = NUMBER(0.5);
        const char *gelu = place == 0   ? NODE("Mul", NODE("Mul", x.name, gate), half)
                           : place == 1 ? NODE("Mul", NODE("Mul", x.name, half), gate)
                                        : NODE("Mul", x.name, NODE("Mul", half, gate));
        expect_values(run(gelu, input.values),
                      reference_activation(x.values, (struct rt_function){.algorithm = RT_GELU}),
                      1e-5);
        cr_expect_eq(operators(), 1);
    }
}

Test(merging, the_steps_of_a_layer_norm_become_one_operator) {
    struct tensor x = drawn_input(RT_SHAPE(2, 3, 9));
    struct tensor scale = drawn_constant(RT_SHAPE(9), 1, 3),
                  shift = drawn_constant(RT_SHAPE(9), -2, 2);
    const char *centred = NODE("Sub", x.name, NODE("ReduceMean axes=-1,", x.name));
    const char *variance = NODE("ReduceMean axes=-1,", NODE("Pow", centred, NUMBER(2)));
    const char *standard = NODE("Div", centred, NODE("Sqrt", NODE("Add", variance, NUMBER(0.25))));
    expect_values(run(NODE("Add", NODE("Mul", standard, scale.name), shift.name), x.values),
                  reference_layer_norm(x.values, scale.values, shift.values, 0.25), 1e-5);
    cr_expect_eq(operators(), 1);
}
