#include "tests/runtime/reference.h"

#include "runtime/ndarray/chunk.h"

#include <string.h>

RUNTIME_SUITE(array);

static struct rt_array *slice(const struct rt_array *array, int begin, int end) {
    return owned(rt_array_slice(array, begin, end, &error));
}

/* Shares the values, as a view does. */
static struct values rows(struct values values, int begin, int end) {
    values.at += rt_shape_elements(&values.shape) / (size_t)values.shape.dims[0] * (size_t)begin;
    values.shape.dims[0] = end - begin;
    return values;
}

static void copy_values(struct values to, struct values from) {
    memcpy(to.at, from.at, rt_shape_elements(&to.shape) * sizeof *to.at);
}

Test(array, layouts_put_each_value_where_their_names_say) {
    enum { C = 11, W = 2 };
    static const int blocks[] = {[RT_NHWC] = C, [RT_NCHW8C] = 8, [RT_NCHW16C] = 16};
    struct values values = draw_values(RT_SHAPE(1, C, 1, W), 1, 99);
    for (int layout = RT_NHWC; layout <= RT_NCHW16C; layout++) {
        const float *stored = upload_as(values, RT_F32, (enum rt_layout)layout)->chunk->block->data;
        int block = blocks[layout];
        for (int c = 0; c < (C + block - 1) / block * block; c++)
            for (int w = 0; w < W; w++)
                cr_assert_eq(stored[(c / block * W + w) * block + c % block],
                             c < C ? values.at[c * W + w] : 0);
    }
}

Test(array, views_read_the_plain_order_whatever_the_layout_and_type) {
    for (int round = 0; round < 100; round++) {
        struct values values = draw_values(draw_shape(1), 0, 99);
        enum rt_dtype dtype = (enum rt_dtype)(round % 4);
        struct rt_array *array = upload_as(values, dtype, draw_layout(&values.shape));
        int begin = draw(0, values.shape.dims[0] - 1);
        int end = draw(begin + 1, values.shape.dims[0]);
        struct values part = rows(values, begin, end);
        struct values flat = {RT_SHAPE((int)rt_shape_elements(&part.shape)), part.at};
        struct rt_array *view = slice(array, begin, end);
        expect_values(owned(rt_array_reshape(view, flat.shape, &error)), flat, 0);
        expect_values(view, part, 0);
        expect_values(array, values, 0);
    }
}

Test(array, operators_on_overlapping_slices_act_as_if_on_copies) {
    for (int round = 0; round < 30; round++) {
        struct values model = draw_values(RT_SHAPE(4, draw_channels(), 2, 3), -3, 3);
        struct rt_array *array = upload(model);
        for (int step = 0; step < 6; step++) {
            int count = draw(1, 4);
            int from = draw(0, 4 - count);
            int to = draw(0, 4 - count);
            struct values operand = draw_values(rows(model, 0, count).shape, -3, 3);
            must(rt_apply_into(slice(array, to, to + count), rt_arithmetic(RT_SUBTRACT),
                               RT_INPUTS(upload(operand), slice(array, from, from + count)),
                               &error));
            copy_values(
                rows(model, to, to + count),
                reference_arithmetic(operand, rows(model, from, from + count), RT_SUBTRACT));
        }
        expect_values(array, model, 0);
    }
}

Test(array, writing_a_slice_of_a_blank_array_zeroes_the_rest) {
    struct rt_array *array = blank(RT_SHAPE(3, 2), RT_S32);
    must(rt_array_write(slice(array, 1, 2), (int32_t[]){7, 8}, 8, &error));
    expect_values(array, (struct values){array->shape, (double[]){0, 0, 7, 8, 0, 0}}, 0);
}

Test(array, a_view_outlives_its_array) {
    struct rt_tensor tensor = {RT_SHAPE(2), RT_U8, RT_PLAIN};
    struct rt_array *array = rt_array_create(runtime, "bytes", &tensor, (uint8_t[]){1, 2}, &error);
    struct rt_array *view = slice(array, 1, 2);
    rt_array_release(array);
    expect_values(view, (struct values){RT_SHAPE(1), (double[]){2}}, 0);
}

Test(array, the_version_grows_with_each_write) {
    struct rt_array *array = upload(zeros(RT_SHAPE(2)));
    cr_expect_eq(state_of(array).version, 0);
    must(rt_array_write(array, (float[]){1, 2}, 8, &error));
    must(rt_apply_into(array, rt_relu(), RT_INPUTS(array), &error));
    download(apply(rt_relu(), RT_INPUTS(array)));
    cr_expect_eq(state_of(slice(array, 0, 1)).version, 2);
}

Test(array, a_reader_of_plain_data_leaves_the_array_plain) {
    struct values values = draw_values(RT_SHAPE(2, 8, 2, 2), -3, 3);
    struct rt_array *array = upload_as(values, RT_F32, RT_NCHW8C);
    download(array);
    cr_expect_eq(state_of(array).layout, RT_NCHW8C);
    download(apply(rt_relu(), RT_INPUTS(slice(array, 0, 1))));
    cr_expect_eq(state_of(array).layout, RT_PLAIN);
    expect_values(array, values, 0);
}

Test(array, a_late_conversion_spares_the_buffers_next_array) {
    struct rt_array *first = upload_as(zeros(RT_SHAPE(2, 16, 2, 2)), RT_F32, RT_NCHW8C);
    struct values values = draw_values(RT_SHAPE(1, 8, 3, 3), 1, 99);
    struct rt_array *second =
        owned(rt_array_reuse(first, &(struct rt_tensor){.shape = values.shape}, &error));
    close_gate(first);
    apply(rt_relu(), RT_INPUTS(slice(first, 0, 1)));
    must(rt_apply_into(second, rt_reorder(RT_NCHW8C), RT_INPUTS(upload(values)), &error));
    open_gate();
    must(rt_engine_wait_all(runtime->engine, &error));
    expect_values(second, values, 0);
}

Test(array, reading_what_was_never_written_fails_downstream_until_it_is_written) {
    struct rt_array *array = blank(RT_SHAPE(1), RT_F32);
    struct rt_array *result = apply(rt_softmax(0), RT_INPUTS(apply(rt_relu(), RT_INPUTS(array))));
    float value = 0;
    must_fail(rt_array_read(array, &value, 4, &error), "blank is read before it is written");
    must_fail(rt_array_read(result, &value, 4, &error),
              "activation: blank is read before it is written");
    must(rt_array_write(result, &(float){5}, 4, &error));
    cr_expect_eq(download(result).at[0], 5);
}

static bool can_create(struct rt_shape shape, enum rt_dtype dtype, enum rt_layout layout) {
    struct rt_array *array =
        rt_array_create(runtime, "x", &(struct rt_tensor){shape, dtype, layout}, NULL, &error);
    rt_array_release(array);
    return array != NULL;
}

Test(array, a_bad_tensor_is_refused) {
    must_fail(can_create((struct rt_shape){0}, RT_F32, RT_PLAIN),
              "x: a shape needs 1 to 5 dimensions, not 0");
    must_fail(can_create((struct rt_shape){.rank = 6}, RT_F32, RT_PLAIN),
              "x: a shape needs 1 to 5 dimensions, not 6");
    must_fail(can_create((struct rt_shape){1, {2, 2}}, RT_F32, RT_PLAIN),
              "x: a shape of rank 1 has more dimensions than that");
    must_fail(can_create(RT_SHAPE(2, -1), RT_F32, RT_PLAIN),
              "x: shape 2x-1 has a dimension below 1");
    must_fail(can_create(RT_SHAPE(2), (enum rt_dtype)9, RT_PLAIN), "x: 9 is not an element type");
    must_fail(can_create(RT_SHAPE(2), RT_F32, (enum rt_layout)9), "x: 9 is not a layout");
    must_fail(can_create(RT_SHAPE(2, 8), RT_F32, RT_NHWC),
              "x: shape 2x8 can only be plain; other layouts need 4 dimensions");
    must_fail(can_create(RT_SHAPE(65536, 65536, 65536, 65536), RT_U8, RT_PLAIN),
              "x: shape 65536x65536x65536x65536 overflows the limit of 2147483647 elements");
    must(can_create(RT_SHAPE(1, 1, 32768, 32768), RT_U8, RT_PLAIN));
    must_fail(can_create(RT_SHAPE(1, 1, 32768, 32768), RT_U8, RT_NCHW8C),
              "x: shape 1x1x32768x32768 overflows the limit of 2147483647 elements");
}

Test(array, a_bad_view_or_transfer_is_refused) {
    struct rt_array *array = blank(RT_SHAPE(4, 3), RT_F32);
    must_fail(rt_array_slice(array, 2, 5, &error),
              "slice: [2, 5) is not a range of rows in shape 4x3");
    must_fail(rt_array_slice(array, 2, 2, &error),
              "slice: [2, 2) is not a range of rows in shape 4x3");
    must_fail(rt_array_slice(array, -1, 2, &error),
              "slice: [-1, 2) is not a range of rows in shape 4x3");
    must_fail(rt_array_reshape(array, RT_SHAPE(13), &error),
              "reshape: shapes 4x3 and 13 differ in size");
    must_fail(rt_array_reuse(array, &(struct rt_tensor){.shape = RT_SHAPE(13)}, &error),
              "reuse: shape 13 needs 52 bytes, but blank has 48");
    must_fail(rt_array_write(array, "", 1, &error), "blank holds 48 bytes (4x3 of f32), not 1");
    must_fail(rt_array_read(array, &(char){0}, 1, &error),
              "blank holds 48 bytes (4x3 of f32), not 1");
}
