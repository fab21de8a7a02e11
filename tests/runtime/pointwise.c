/* The operators that keep or join shapes, against the scalar references, over drawn shapes and
 * layouts. */
#include "tests/runtime/reference.h"

RUNTIME_SUITE(pointwise);

enum { ROUNDS = 200 };

/* Quarters from -3 to 3. */
static struct values draw_fractions(struct rt_shape shape) {
    return reference_activation(draw_values(shape, -12, 12),
                                (struct rt_function){RT_LINEAR, 0.25F, 0});
}

Test(pointwise, activations_match_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        struct rt_function function = {(enum rt_algorithm)(round % (RT_SQRT + 1)),
                                       (float)(round % 3) / 2, 1.5F};
        struct rt_shape shape = draw_shape(1);
        struct values data =
            function.algorithm == RT_SQRT ? draw_values(shape, 0, 99) : draw_fractions(shape);
        struct rt_op op = rt_activation(function.algorithm, function.alpha, function.beta);
        expect_values(apply(op, RT_INPUTS(upload(data))), reference_activation(data, function),
                      1e-5);
    }
}

Test(pointwise, softmax_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        struct values data = draw_fractions(draw_shape(1));
        int rank = data.shape.rank;
        int axis = draw(-rank, rank - 1);
        expect_values(apply(rt_softmax(axis), RT_INPUTS(upload(data))),
                      reference_softmax(data, (axis + rank) % rank), 1e-5);
    }
}

Test(pointwise, a_median_has_half_of_its_row_on_either_side) {
    for (int round = 0; round < ROUNDS; round++) {
        struct values data = draw_fractions(draw_shape(1));
        struct values medians = download(apply(rt_median(), RT_INPUTS(upload(data))));
        size_t length = (size_t)data.shape.dims[data.shape.rank - 1];
        cr_assert_eq(rt_shape_elements(&medians.shape) * length, rt_shape_elements(&data.shape));
        for (size_t row = 0; row < rt_shape_elements(&medians.shape); row++) {
            size_t below = 0, above = 0;
            for (size_t i = row * length; i < (row + 1) * length; i++) {
                below += data.at[i] < medians.at[row];
                above += data.at[i] > medians.at[row];
            }
            cr_assert(below <= (length - 1) / 2 && above <= length / 2, "round %d", round);
        }
    }
}

Test(pointwise, batch_norm_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        struct values data = draw_fractions(draw_shape(2));
        struct rt_shape vector = RT_SHAPE(data.shape.dims[1]);
        struct values statistics[4];
        const struct rt_array *arrays[5] = {upload(data)};
        for (int i = 0; i < 4; i++) {
            statistics[i] = i < 3 ? draw_fractions(vector) : draw_values(vector, 0, 9);
            arrays[i + 1] = upload(statistics[i]);
        }
        expect_values(apply(rt_batch_norm(0.125F), arrays, 5),
                      reference_batch_norm(data, statistics, 0.125), 1e-5);
    }
}

Test(pointwise, arithmetic_broadcasts_either_side_as_the_reference_does) {
    for (int round = 0; round < 3 * ROUNDS; round++) {
        enum rt_algorithm algorithm = (enum rt_algorithm)draw(RT_ADD, RT_MINIMUM);
        struct rt_shape shape = draw_shape(1);
        struct values left = draw_fractions(draw_broadcastable(shape));
        struct values right = draw_values(draw_broadcastable(shape), 1, 5);
        expect_values(apply(rt_arithmetic(algorithm), RT_INPUTS(upload(left), upload(right))),
                      reference_arithmetic(left, right, algorithm), 1e-6);
    }
}

/* Values from all over the type's range. An s32 gets more digits than a float could carry. */
static struct values draw_typed(struct rt_shape shape, enum rt_dtype dtype) {
    if (dtype == RT_F32)
        return reference_activation(draw_values(shape, -1200, 1200),
                                    (struct rt_function){RT_LINEAR, 0.25F, 0});
    if (dtype == RT_S32)
        return draw(0, 1) ? draw_values(shape, -300, 300) : draw_values(shape, -(1 << 29), 1 << 29);
    return dtype == RT_S8 ? draw_values(shape, INT8_MIN, INT8_MAX)
                          : draw_values(shape, 0, UINT8_MAX);
}

Test(pointwise, concat_matches_the_reference) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        enum rt_dtype dtype = (enum rt_dtype)draw(RT_F32, RT_U8);
        struct rt_shape shape = draw_shape(1);
        int axis = shape.rank == 4 && draw(0, 1) ? 1 : draw(0, shape.rank - 1);
        size_t count = (size_t)(round % 20 == 0 ? RT_MAX_INPUTS : draw(1, 3));
        const struct rt_array *arrays[RT_MAX_INPUTS];
        struct values expected = {0};
        for (size_t i = 0; i < count; i++) {
            shape.dims[axis] = axis == 1 ? draw_channels() : draw(1, 3);
            struct values part = draw_typed(shape, dtype);
            arrays[i] = upload_as(part, dtype, draw_layout(&shape));
            expected = i == 0 ? part : reference_concat(expected, part, axis);
        }
        expect_values(apply(rt_concat(round % 2 ? axis : axis - shape.rank), arrays, count),
                      expected, 0);
    }
}

static enum rt_layout concat_layout(int blocked_channels, int plain_channels) {
    struct rt_array *blocked =
        upload_as(zeros(RT_SHAPE(1, blocked_channels, 8, 8)), RT_F32, RT_NCHW8C);
    struct rt_array *plain = upload_as(zeros(RT_SHAPE(1, plain_channels, 8, 8)), RT_F32, RT_PLAIN);
    return state_of(apply(rt_concat(1), RT_INPUTS(blocked, plain))).layout;
}

Test(pointwise, concat_stays_blocked_unless_that_would_pad) {
    cr_expect_eq(concat_layout(32, 8), RT_NCHW8C);
    cr_expect_eq(concat_layout(32, 1), RT_PLAIN);
    cr_expect_eq(concat_layout(16, 3), RT_PLAIN);
}

Test(pointwise, cast_rounds_and_saturates_as_the_reference_does) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        enum rt_dtype from = (enum rt_dtype)(round % 4);
        enum rt_dtype to = (enum rt_dtype)(round / 4 % 4);
        struct values data = draw_typed(draw_shape(1), from);
        struct rt_array *result =
            apply(rt_cast(to), RT_INPUTS(upload_as(data, from, draw_layout(&data.shape))));
        cr_assert_eq(result->dtype, to);
        expect_values(result, reference_cast(data, to), 0);
    }
}

Test(pointwise, reorder_changes_the_layout_and_keeps_the_values) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        enum rt_dtype dtype = (enum rt_dtype)(round % 4);
        struct values data = draw_typed(RT_SHAPE(2, draw_channels(), 1 + round % 3, 3), dtype);
        enum rt_layout layout = draw_layout(&data.shape);
        struct rt_array *result =
            apply(rt_reorder(layout), RT_INPUTS(upload_as(data, dtype, draw_layout(&data.shape))));
        cr_assert_eq(state_of(result).layout, layout);
        expect_values(result, data, 0);
    }
}
