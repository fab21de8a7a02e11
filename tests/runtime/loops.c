/* The operators on our own loops, against the scalar references, in each type. */
#include "tests/runtime/reference.h"

RUNTIME_SUITE(loops);

enum { ROUNDS = 200 };

static enum rt_dtype draw_signed_type(void) {
    static const enum rt_dtype types[] = {RT_F32, RT_S32, RT_S8, RT_S64};
    return types[draw(0, RT_COUNT(types) - 1)];
}

static struct rt_array *upload_in(struct values values, enum rt_dtype dtype) {
    return dtype == RT_F32 ? upload(values) : upload_as(values, dtype, RT_PLAIN);
}

Test(loops, a_view_transposes_as_the_reference_does) {
    for (int round = 0; round < ROUNDS; round++) {
        struct values data = draw_values(draw_shape(1), -100, 100);
        int order[RT_MAX_RANK] = {0};
        for (int axis = 0; axis < data.shape.rank; axis++) {
            int other = draw(0, axis);
            order[axis] = order[other];
            order[other] = axis;
        }
        struct values expected = reference_transpose(data, order);
        struct rt_walk walk = {.shape = expected.shape};
        for (int axis = 0; axis < data.shape.rank; axis++)
            walk.strides[axis] = rt_walk_of(data.shape).strides[order[axis]];
        expect_values(
            apply(rt_view(walk, walk.shape), RT_INPUTS(upload_in(data, draw_signed_type()))),
            expected, 0);
    }
}

Test(loops, a_gather_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        struct values data = draw_values(draw_shape(1), -100, 100);
        int axis = draw(0, data.shape.rank - 1), length = data.shape.dims[axis];
        struct values indices = draw_values(RT_SHAPE(1 + round % 4), -length, length - 1);
        expect_values(apply(rt_gather(axis), RT_INPUTS(upload_in(data, draw_signed_type()),
                                                       upload_in(indices, RT_S64))),
                      reference_gather(data, indices, axis), 0);
    }
}

Test(loops, a_map_broadcasts_both_sides_as_the_reference_does) {
    static const struct {
        enum rt_formula formula;
        enum rt_algorithm algorithm;
    } pairs[] = {{RT_MAP_SUBTRACT, RT_SUBTRACT},
                 {RT_MAP_MULTIPLY, RT_MULTIPLY},
                 {RT_MAP_MINIMUM, RT_MINIMUM}};
    for (int round = 0; round < ROUNDS; round++) {
        struct rt_shape shape = draw_shape(1);
        struct values left = draw_values(draw_broadcastable(shape), -9, 9);
        struct values right = draw_values(draw_broadcastable(shape), -9, 9);
        enum rt_dtype dtype = draw_signed_type();
        expect_values(apply(rt_map(pairs[round % 3].formula, draw_signed_type()),
                            RT_INPUTS(upload_in(left, dtype), upload_in(right, dtype))),
                      reference_arithmetic(left, right, pairs[round % 3].algorithm), 0);
    }
}

Test(loops, a_sum_along_any_axes_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        struct values data = draw_values(draw_shape(1), -9, 9);
        unsigned axes = (unsigned)draw(0, (1 << data.shape.rank) - 1);
        expect_values(apply(rt_reduce(RT_MAP_ADD, axes),
                            RT_INPUTS(upload_in(data, round % 2 ? RT_F32 : RT_S64))),
                      reference_sum(data, axes), 0);
    }
}

Test(loops, a_concat_of_s64_matches_the_reference) {
    for (int round = 0; round < ROUNDS; round++) {
        struct rt_shape shape = draw_shape(1);
        struct values first = draw_values(shape, -9, 9);
        int axis = draw(0, shape.rank - 1);
        shape.dims[axis] = draw(1, 3);
        struct values second = draw_values(shape, -9, 9);
        expect_values(
            apply(rt_concat(axis), RT_INPUTS(upload_in(first, RT_S64), upload_in(second, RT_S64))),
            reference_concat(first, second, axis), 0);
    }
}
