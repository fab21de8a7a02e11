/* The view and the gather, which move elements of any type. */
#include "runtime/ops/operator.h"

static bool stays_within(const struct rt_walk *walk, size_t count) {
    int64_t lowest = walk->offset, highest = walk->offset;
    for (int axis = 0; axis < walk->shape.rank; axis++) {
        int64_t reach = (int64_t)walk->strides[axis] * (walk->shape.dims[axis] - 1);
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    return lowest >= 0 && highest < (int64_t)count;
}

static bool infer_view(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                       struct rt_shape *output, struct rt_error *error) {
    (void)count;
    const struct rt_walk *walk = &op->view.walk;
    *output = op->view.shape;
    if (!rt_tensor_check(&(struct rt_tensor){.shape = walk->shape}, error) ||
        !rt_tensor_check(&(struct rt_tensor){.shape = *output}, error))
        return false;
    if (rt_shape_elements(&walk->shape) != rt_shape_elements(output))
        return rt_fail(error, "shapes %s and %s differ in size", RT_SHAPE_TEXT(&walk->shape),
                       RT_SHAPE_TEXT(output));
    return stays_within(walk, rt_shape_elements(&inputs[0])) ||
           rt_fail(error, "the walk leaves an input of shape %s", RT_SHAPE_TEXT(&inputs[0]));
}

static bool view(const struct rt_op *op, const struct rt_operand inputs[], size_t count,
                 const struct rt_operand *output, struct rt_error *error) {
    (void)count, (void)error;
    rt_loop_view(&op->view.walk, inputs, output->data);
    return true;
}

static bool infer_gather(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                         struct rt_shape *output, struct rt_error *error) {
    (void)count;
    const struct rt_shape *data = &inputs[0], *indices = &inputs[1];
    if (!rt_check_axis(op->params.axis, data, error))
        return false;
    *output = (struct rt_shape){.rank = data->rank + indices->rank - 1};
    if (output->rank > RT_MAX_RANK)
        return rt_fail(error, "the output would have %d dimensions, and the limit is %d",
                       output->rank, RT_MAX_RANK);
    int first = rt_resolve_axis(op->params.axis, data), end = first + indices->rank;
    for (int axis = 0; axis < output->rank; axis++)
        output->dims[axis] = axis < first ? data->dims[axis]
                             : axis < end ? indices->dims[axis - first]
                                          : data->dims[axis - indices->rank + 1];
    return true;
}

static bool infer_gather_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                              enum rt_dtype *output, struct rt_error *error) {
    (void)op, (void)count;
    *output = inputs[0];
    return inputs[1] != RT_F32 || rt_fail(error, "the indices are f32; convert them to integers");
}

static bool gather(const struct rt_op *op, const struct rt_operand inputs[], size_t count,
                   const struct rt_operand *output, struct rt_error *error) {
    (void)count;
    return rt_loop_gather(rt_resolve_axis(op->params.axis, &inputs->shape), &inputs[0], &inputs[1],
                          output->data, error);
}

struct rt_op rt_view(struct rt_walk walk, struct rt_shape shape) {
    static const struct rt_operator type = {.name = "view",
                                            .min_inputs = 1,
                                            .max_inputs = 1,
                                            .infer_shape = infer_view,
                                            .infer_type = rt_infer_same_type,
                                            .forward = rt_forward_loop,
                                            .loop = view};
    return (struct rt_op){.type = &type, .view = {walk, shape}};
}

struct rt_op rt_gather(int axis) {
    static const struct rt_operator type = {.name = "gather",
                                            .min_inputs = 2,
                                            .max_inputs = 2,
                                            .infer_shape = infer_gather,
                                            .infer_type = infer_gather_type,
                                            .forward = rt_forward_loop,
                                            .loop = gather};
    return (struct rt_op){.type = &type, .params.axis = axis};
}
