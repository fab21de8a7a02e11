#include "runtime/base/tensor.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {[RT_F32] = {"f32", 4}, [RT_S32] = {"s32", 4}, [RT_S8] = {"s8", 1},
              [RT_U8] = {"u8", 1},   [RT_S64] = {"s64", 8}, [RT_BOOL] = {"bool", 1}};

size_t rt_channel_block(enum rt_layout layout) {
    return layout == RT_NCHW8C ? 8 : layout == RT_NCHW16C ? 16 : 1;
}

static size_t padded_channels(const struct rt_shape *shape, enum rt_layout layout) {
    size_t block = rt_channel_block(layout);
    return ((size_t)shape->dims[1] + block - 1) / block * block;
}

/* Stops counting once past the limit, so it cannot overflow. */
static size_t padded_elements(const struct rt_shape *shape, enum rt_layout layout) {
    size_t elements = 1;
    for (int axis = 0, rank = shape->rank; axis < rank && elements <= RT_MAX_ELEMENTS; axis++)
        elements *= axis == 1 ? padded_channels(shape, layout) : (size_t)shape->dims[axis];
    return elements;
}

bool rt_tensor_check(const struct rt_tensor *tensor, struct rt_error *error) {
    const struct rt_shape *shape = &tensor->shape;
    int rank = shape->rank;
    if (rank < 1 || rank > RT_MAX_RANK)
        return rt_fail(error, "a shape needs 1 to %d dimensions, not %d", RT_MAX_RANK, rank);
    for (int axis = 0; axis < RT_MAX_RANK; axis++) {
        if (axis < rank && shape->dims[axis] < 1)
            return rt_fail(error, "shape %s has a dimension below 1", RT_SHAPE_TEXT(shape));
        if (axis >= rank && shape->dims[axis] != 0)
            return rt_fail(error, "a shape of rank %d has more dimensions than that", rank);
    }
    if ((unsigned)tensor->dtype > RT_BOOL)
        return rt_fail(error, "%d is not an element type", (int)tensor->dtype);
    if ((unsigned)tensor->layout > RT_NCHW16C)
        return rt_fail(error, "%d is not a layout", (int)tensor->layout);
    if (tensor->layout != RT_PLAIN && rank != 4)
        return rt_fail(error, "shape %s can only be plain; other layouts need 4 dimensions",
                       RT_SHAPE_TEXT(shape));
    if (tensor->layout != RT_PLAIN && !rt_dnnl_has_dtype(tensor->dtype))
        return rt_fail(error, "%s can only be plain", rt_dtype_name(tensor->dtype));
    if (padded_elements(shape, tensor->layout) > RT_MAX_ELEMENTS)
        return rt_fail(error, "shape %s overflows the limit of %d elements", RT_SHAPE_TEXT(shape),
                       RT_MAX_ELEMENTS);
    return true;
}

bool rt_shape_equal(const struct rt_shape *a, const struct rt_shape *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

size_t rt_shape_elements(const struct rt_shape *shape) {
    return padded_elements(shape, RT_PLAIN);
}

size_t rt_dtype_size(enum rt_dtype dtype) {
    return dtypes[dtype].size;
}

const char *rt_dtype_name(enum rt_dtype dtype) {
    return dtypes[dtype].name;
}

size_t rt_tensor_bytes(const struct rt_tensor *tensor) {
    return padded_elements(&tensor->shape, tensor->layout) * rt_dtype_size(tensor->dtype);
}

enum rt_layout rt_layout_unless_padded(enum rt_layout layout, const struct rt_shape *shape) {
    return padded_channels(shape, layout) == (size_t)shape->dims[1] ? layout : RT_PLAIN;
}

const char *rt_shape_format(const struct rt_shape *shape, char text[RT_SHAPE_TEXT_SIZE]) {
    int length = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        length += snprintf(text + length, (size_t)(RT_SHAPE_TEXT_SIZE - length), "%s%d",
                           axis ? "x" : "", shape->dims[axis]);
    return text;
}
