/* Checks and inferences that several operators share. */
#include "runtime/ops/operator.h"

#include <limits.h>

bool rt_infer_f32(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                  enum rt_dtype *output, struct rt_error *error) {
    (void)op;
    for (size_t i = 0; i < count; i++)
        if (inputs[i] != RT_F32)
            return rt_fail(error, "input %zu is %s; cast it to f32", i, rt_dtype_name(inputs[i]));
    *output = RT_F32;
    return true;
}

bool rt_infer_same_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                        enum rt_dtype *output, struct rt_error *error) {
    (void)op;
    for (size_t i = 1; i < count; i++)
        if (inputs[i] != inputs[0])
            return rt_fail(error, "input %zu is %s; cast it to %s, like input 0", i,
                           rt_dtype_name(inputs[i]), rt_dtype_name(inputs[0]));
    *output = inputs[0];
    return true;
}

bool rt_infer_chosen_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                          enum rt_dtype *output, struct rt_error *error) {
    (void)inputs, (void)count;
    *output = op->dtype;
    return rt_tensor_check(&(struct rt_tensor){RT_SHAPE(1), op->dtype, RT_PLAIN}, error);
}

bool rt_infer_same_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                         struct rt_shape *output, struct rt_error *error) {
    (void)op, (void)count, (void)error;
    *output = inputs[0];
    return true;
}

bool rt_check_vector(const struct rt_shape *shape, int length, const char *role,
                     struct rt_error *error) {
    return (shape->rank == 1 && shape->dims[0] == length) ||
           rt_fail(error, "the %s must have shape %d, not %s", role, length, RT_SHAPE_TEXT(shape));
}

bool rt_broadcast_dim(int *dim, int other) {
    if (*dim == 1)
        *dim = other;
    return other == 1 || other == *dim;
}

int rt_resolve_axis(int axis, const struct rt_shape *shape) {
    return axis < 0 ? axis + shape->rank : axis;
}

bool rt_check_axis(int axis, const struct rt_shape *shape, struct rt_error *error) {
    return (axis >= -shape->rank && axis < shape->rank) ||
           rt_fail(error, "shape %s has no axis %d", RT_SHAPE_TEXT(shape), axis);
}

struct rt_window rt_window_with_defaults(struct rt_window window) {
    for (int axis = 0; axis < 2; axis++) {
        if (window.stride[axis] == 0)
            window.stride[axis] = 1;
        if (window.dilation[axis] == 0)
            window.dilation[axis] = 1;
    }
    return window;
}

bool rt_window_slide(const struct rt_window *window, const struct rt_shape *image,
                     struct rt_shape *output, struct rt_error *error) {
    if (image->rank != 4)
        return rt_fail(error, "an image needs 4 dimensions, not shape %s", RT_SHAPE_TEXT(image));
    *output = *image;
    for (int axis = 0; axis < 2; axis++) {
        if (window->size[axis] < 1 || window->stride[axis] < 1 || window->dilation[axis] < 1 ||
            window->padding[axis] < 0 || window->extra_padding[axis] < -window->padding[axis])
            return rt_fail(error,
                           "a window's size, stride, dilation and padding cannot be negative");
        long long span = (window->size[axis] - 1LL) * window->dilation[axis] + 1;
        long long padded =
            image->dims[2 + axis] + 2LL * window->padding[axis] + window->extra_padding[axis];
        if (padded > INT_MAX)
            return rt_fail(error, "a padding of %d overflows the image's size",
                           window->padding[axis]);
        if (span > padded)
            return rt_fail(error, "the window spans %lld, but the padded %s of shape %s is %lld",
                           span, axis == 0 ? "height" : "width", RT_SHAPE_TEXT(image), padded);
        output->dims[2 + axis] = (int)((padded - span) / window->stride[axis] + 1);
    }
    return true;
}
