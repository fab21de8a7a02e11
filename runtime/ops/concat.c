#include "runtime/ops/operator.h"

static bool infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                        struct rt_shape *output, struct rt_error *error) {
    if (!rt_check_axis(op->params.axis, &inputs[0], error))
        return false;
    int axis = rt_resolve_axis(op->params.axis, &inputs[0]);
    *output = inputs[0];
    for (size_t i = 1; i < count; i++) {
        struct rt_shape matching = inputs[0];
        matching.dims[axis] = inputs[i].dims[axis];
        if (!rt_shape_equal(&matching, &inputs[i]))
            return rt_fail(error, "shapes %s and %s differ outside axis %d",
                           RT_SHAPE_TEXT(&inputs[0]), RT_SHAPE_TEXT(&inputs[i]), axis);
        if (__builtin_add_overflow(output->dims[axis], inputs[i].dims[axis], &output->dims[axis]))
            return rt_fail(error, "axis %d overflows the limit of %d elements", axis,
                           RT_MAX_ELEMENTS);
    }
    return true;
}

static bool forward(const struct rt_call *call, struct rt_error *error) {
    if (!rt_dnnl_has_dtype(call->output.dtype))
        return rt_forward_loop(call, error);
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_CONCAT, call);
    kernel.params.axis = rt_resolve_axis(kernel.params.axis, &kernel.output.shape);
    /* From mixed layouts, oneDNN passes each value through a float, which cannot hold every s32. */
    if (kernel.output.dtype == RT_S32)
        rt_kernel_want_plain(&kernel, 0);
    else if (kernel.output.shape.rank == 4)
        kernel.output.layout = rt_concat_layout(&kernel);
    return rt_launch(&kernel, call, error);
}

static bool loop(const struct rt_op *op, const struct rt_operand inputs[], size_t count,
                 const struct rt_operand *output, struct rt_error *error) {
    (void)error;
    rt_loop_concat(rt_resolve_axis(op->params.axis, &output->shape), inputs, count, output->data);
    return true;
}

struct rt_op rt_concat(int axis) {
    static const struct rt_operator type = {.name = "concat",
                                            .min_inputs = 1,
                                            .max_inputs = RT_MAX_INPUTS,
                                            .infer_shape = infer_shape,
                                            .infer_type = rt_infer_same_type,
                                            .forward = forward,
                                            .loop = loop};
    return (struct rt_op){.type = &type, .params.axis = axis};
}
