/* Values that hold another's elements in another order. */
#include "runtime/onnx/import.h"

#include <string.h>

/* A value as a walk through another, which has the value's own shape. */
struct source {
    struct rt_value *value;
    struct rt_walk walk;
};

static bool is_view(const struct rt_value *value) {
    return rt_is_result_of(value, rt_view((struct rt_walk){0}, value->shape));
}

static bool is_in_order(const struct rt_walk *walk, const struct rt_value *source) {
    struct rt_walk plain = rt_walk_of(walk->shape);
    for (int axis = 0; axis < walk->shape.rank; axis++)
        if (walk->shape.dims[axis] > 1 && walk->strides[axis] != plain.strides[axis])
            return false;
    return rt_shape_elements(&walk->shape) == rt_shape_elements(&source->shape);
}

/* Looks through a view, unless that both reorders and reshapes. */
static struct source source_of(struct rt_value *value) {
    struct source own = {value, rt_walk_of(value->shape)};
    if (!is_view(value))
        return own;
    const struct rt_walk *walk = &value->op.view.walk;
    if (is_in_order(walk, value->inputs[0]))
        return (struct source){value->inputs[0], own.walk};
    return rt_shape_equal(&walk->shape, &value->shape) ? (struct source){value->inputs[0], *walk}
                                                       : own;
}

static struct rt_value *viewed(struct rt_import *im, struct source source, struct rt_shape shape) {
    struct rt_value *value = source.value;
    bool in_order = is_in_order(&source.walk, value);
    if (in_order && rt_shape_equal(&value->shape, &shape))
        return value;
    if ((in_order && value->data) || rt_shape_elements(&shape) == 0) {
        struct rt_value *constant = rt_new_value(im, shape, value->dtype);
        constant->data = value->data ?: "";
        return constant;
    }
    source.walk.shape = rt_stored_shape(source.walk.shape);
    struct rt_value *view = RT_EMIT(im, rt_view(source.walk, rt_stored_shape(shape)), value);
    view->shape = shape;
    return view;
}

struct rt_value *rt_reshaped(struct rt_import *im, struct rt_value *value, struct rt_shape shape) {
    rt_require(im, rt_shape_elements(&shape) == rt_shape_elements(&value->shape),
               "shape %s cannot become %s", RT_SHAPE_TEXT(&value->shape), RT_SHAPE_TEXT(&shape));
    if (rt_shape_equal(&value->shape, &shape))
        return value;
    return viewed(im,
                  is_view(value) ? (struct source){value->inputs[0], value->op.view.walk}
                                 : source_of(value),
                  shape);
}

struct rt_value *rt_transposed(struct rt_import *im, struct rt_value *value, const int order[]) {
    struct source source = source_of(value);
    struct rt_walk before = source.walk;
    for (int axis = 0; axis < value->shape.rank; axis++) {
        source.walk.shape.dims[axis] = before.shape.dims[order[axis]];
        source.walk.strides[axis] = before.strides[order[axis]];
    }
    return viewed(im, source, source.walk.shape);
}

struct rt_value *rt_sliced(struct rt_import *im, struct rt_value *value, int axis, int start,
                           int count, int step) {
    struct source source = source_of(value);
    source.walk.offset += count > 0 ? start * source.walk.strides[axis] : 0;
    source.walk.strides[axis] *= count > 1 ? step : 1;
    source.walk.shape.dims[axis] = count;
    return viewed(im, source, source.walk.shape);
}

struct rt_value *rt_expanded(struct rt_import *im, struct rt_value *value, struct rt_shape shape) {
    struct rt_error error;
    rt_require(im, rt_broadcast_shape(&shape, &value->shape, &error), "%s", error.message);
    rt_require(im, rt_shape_elements(&shape) <= RT_MAX_ELEMENTS,
               "a tensor has more than the limit of %d elements", RT_MAX_ELEMENTS);
    struct source source = source_of(value);
    struct rt_walk wide = {shape, .offset = source.walk.offset};
    for (int axis = 0, added = shape.rank - value->shape.rank; axis < value->shape.rank; axis++)
        wide.strides[added + axis] = value->shape.dims[axis] > 1 ? source.walk.strides[axis] : 0;
    return viewed(im, (struct source){source.value, wide}, shape);
}

struct rt_value *rt_joined(struct rt_import *im, int axis, struct rt_value *const values[],
                           size_t count) {
    struct rt_value *batch[RT_MAX_INPUTS];
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        if (taken == RT_MAX_INPUTS) {
            batch[0] = rt_emit(im, rt_concat(axis), batch, taken);
            taken = 1;
        }
        if (rt_shape_elements(&values[i]->shape) > 0)
            batch[taken++] = values[i];
    }
    return taken > 1 ? rt_emit(im, rt_concat(axis), batch, taken) : taken ? batch[0] : values[0];
}
