/* Constants, and operators that ask for a shape or change only that. */
#include "runtime/onnx/import.h"

#include <math.h>
#include <string.h>

/* ---- Constants ---- */

static struct rt_value *constant(struct rt_import *im) {
    rt_require(im, im->node->n_attribute == 1, "it needs exactly one value");
    const Onnx__AttributeProto *attribute = im->node->attribute[0];
    if (attribute->t)
        return rt_constant(im, attribute->t);
    if (rt_attribute(im, "value_float"))
        return rt_scalar(im, attribute->f);
    if (rt_attribute(im, "value_ints"))
        return rt_integer_vector(im, rt_integers(im, "value_ints", RT_NO_INPUT));
    bool is_integer = rt_attribute(im, "value_int") != NULL;
    struct rt_value *value =
        rt_new_value(im, is_integer ? (struct rt_shape){0} : RT_SHAPE((int)attribute->n_floats),
                     is_integer ? RT_S64 : RT_F32);
    value->data = is_integer ? (const void *)&attribute->i : (const void *)attribute->floats ?: "";
    return value;
}

static struct rt_value *constant_of_shape(struct rt_import *im) {
    const Onnx__AttributeProto *attribute = rt_attribute(im, "value");
    struct rt_value *filling =
        attribute && attribute->t ? rt_constant(im, attribute->t) : rt_scalar(im, 0);
    rt_input(im, 0);
    return rt_expanded(im, rt_reshaped(im, filling, (struct rt_shape){0}),
                       rt_shape_from(im, rt_integers(im, "shape", 0)));
}

static double fixed_number(struct rt_import *im, size_t index) {
    const struct rt_value *value = rt_input(im, index);
    rt_require(im, value->data && rt_shape_elements(&value->shape) == 1,
               "input %zu must be one constant number", index);
    return rt_real_at(value->data, value->dtype, 0);
}

static struct rt_value *range(struct rt_import *im) {
    double steps = ceil((fixed_number(im, 1) - fixed_number(im, 0)) / fixed_number(im, 2));
    rt_require(im, steps <= RT_MAX_ELEMENTS, "it has more than the limit of %d elements",
               RT_MAX_ELEMENTS);
    enum rt_dtype dtype = rt_input(im, 0)->dtype;
    void *data = NULL;
    if (steps < 1)
        return rt_new_constant(im, RT_SHAPE(0), dtype, &data);
    struct rt_value *counts = rt_new_constant(im, RT_SHAPE((int)steps), RT_S32, &data);
    for (int i = 0; i < counts->shape.dims[0]; i++)
        ((int32_t *)data)[i] = i;
    struct rt_value *offsets = RT_EMIT(im, rt_map(RT_MAP_MULTIPLY, dtype), counts, rt_input(im, 2));
    return rt_combined(im, RT_ADD, offsets, rt_input(im, 0));
}

static struct rt_value *shape_of(struct rt_import *im) {
    const struct rt_shape *shape = &rt_input(im, 0)->shape;
    struct rt_integers dims = {0, (int64_t[RT_MAX_RANK]){0}};
    int64_t start = rt_clamped(rt_integer(im, "start", 0), shape->rank, 0, shape->rank);
    int64_t end = rt_clamped(rt_integer(im, "end", shape->rank), shape->rank, 0, shape->rank);
    for (int64_t axis = start; axis < end; axis++)
        dims.at[dims.count++] = shape->dims[axis];
    return rt_integer_vector(im, dims);
}

static struct rt_value *size_of(struct rt_import *im) {
    int64_t size = (int64_t)rt_shape_elements(&rt_input(im, 0)->shape);
    return rt_reshaped(im, rt_integer_vector(im, (struct rt_integers){1, &size}),
                       (struct rt_shape){0});
}

/* ---- The same elements ---- */

static struct rt_value *identity(struct rt_import *im) {
    return rt_input(im, 0);
}

static struct rt_value *dropout(struct rt_import *im) {
    const struct rt_value *ratio = rt_optional_input(im, 1), *trains = rt_optional_input(im, 2);
    rt_require(im, !trains || rt_is_number(trains, 0) || (ratio && rt_is_number(ratio, 0)),
               "training is not supported");
    struct rt_value *kept = rt_scalar(im, 1);
    if (im->opset >= 10)
        kept = RT_EMIT(im, rt_map(RT_MAP_COPY, RT_BOOL), kept);
    if (im->node->n_output > 1)
        im->later_outputs[1] = rt_expanded(im, kept, rt_input(im, 0)->shape);
    return rt_input(im, 0);
}

static struct rt_value *reshape(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    struct rt_integers dims = rt_integers(im, "shape", 1);
    rt_require(im, dims.at, "it has no shape");
    size_t open = SIZE_MAX;
    for (size_t axis = 0; axis < dims.count; axis++) {
        if (dims.at[axis] == 0 && !rt_integer(im, "allowzero", 0))
            dims.at[axis] = x->shape.dims[rt_axis(im, (int64_t)axis, x->shape.rank)];
        if (dims.at[axis] == -1 && open == SIZE_MAX)
            dims.at[open = axis] = 1;
    }
    struct rt_shape shape = rt_shape_from(im, dims);
    if (open != SIZE_MAX && rt_shape_elements(&shape) > 0)
        shape.dims[open] = (int)(rt_shape_elements(&x->shape) / rt_shape_elements(&shape));
    return rt_reshaped(im, x, shape);
}

struct rt_value *rt_flattened(struct rt_import *im, struct rt_value *value, int axis) {
    struct rt_shape matrix = RT_SHAPE(1, 1);
    for (int i = 0; i < value->shape.rank; i++)
        matrix.dims[i >= axis] *= value->shape.dims[i];
    return rt_reshaped(im, value, matrix);
}

static struct rt_value *flatten(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    int64_t axis = rt_integer(im, "axis", 1);
    return rt_flattened(im, x,
                        axis == x->shape.rank ? (int)axis : rt_axis(im, axis, x->shape.rank));
}

struct rt_value *rt_squeezed(struct rt_import *im, struct rt_value *value, unsigned axes) {
    struct rt_shape shape = {0};
    for (int axis = 0; axis < value->shape.rank; axis++)
        if (!(axes >> axis & 1))
            shape.dims[shape.rank++] = value->shape.dims[axis];
    return rt_reshaped(im, value, shape);
}

static struct rt_value *squeeze(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    struct rt_integers listed = rt_integers(im, "axes", 1);
    unsigned axes = rt_axes(im, listed, x->shape.rank);
    for (int axis = 0; axis < x->shape.rank && !listed.at; axis++)
        axes |= (unsigned)(x->shape.dims[axis] == 1) << axis;
    return rt_squeezed(im, x, axes);
}

static struct rt_value *unsqueeze(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    struct rt_integers listed = rt_integers(im, "axes", 1);
    size_t rank = (size_t)x->shape.rank + listed.count;
    rt_require(im, rank <= RT_MAX_RANK, "a tensor has %zu dimensions, and the limit is %d", rank,
               RT_MAX_RANK);
    struct rt_shape shape = {.rank = (int)rank};
    unsigned axes = rt_axes(im, listed, shape.rank);
    for (int axis = 0, from = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axes >> axis & 1 ? 1 : x->shape.dims[from++];
    return rt_reshaped(im, x, shape);
}

static struct rt_value *transpose(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    struct rt_integers listed = rt_integers(im, "perm", RT_NO_INPUT);
    int rank = x->shape.rank, order[RT_MAX_RANK];
    rt_require(im, !listed.at || rt_axes(im, listed, rank) == (1U << rank) - 1,
               "perm must list every axis");
    for (int axis = 0; axis < rank; axis++)
        order[axis] = listed.at ? rt_axis(im, listed.at[axis], rank) : rank - 1 - axis;
    return rt_transposed(im, x, order);
}

static struct rt_value *expand(struct rt_import *im) {
    rt_input(im, 1);
    return rt_expanded(im, rt_input(im, 0), rt_shape_from(im, rt_integers(im, "shape", 1)));
}

const struct rt_lowering rt_shape_lowerings[] = {
    {"Constant", constant, .attributes = "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", constant_of_shape, .attributes = "value"},
    {"Range", .lower = range},
    {"Shape", shape_of, .attributes = "start end"},
    {"Size", .lower = size_of},
    {"Identity", .lower = identity},
    {"Dropout", dropout, .attributes = "ratio seed is_test"},
    {"Reshape", reshape, .attributes = "shape allowzero"},
    {"Flatten", flatten, .attributes = "axis"},
    {"Squeeze", squeeze, .attributes = "axes"},
    {"Unsqueeze", unsqueeze, .attributes = "axes"},
    {"Transpose", transpose, .attributes = "perm"},
    {"Expand", .lower = expand},
    {0},
};
