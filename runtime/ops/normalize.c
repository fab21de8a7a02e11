/* Batch normalization, for inference; layer normalization; and softmax. */
#include "runtime/ops/operator.h"

static bool check_epsilon(const struct rt_op *op, struct rt_error *error) {
    return op->params.epsilon >= 0 ||
           rt_fail(error, "epsilon must be 0 or more, not %g", op->params.epsilon);
}

static bool infer_batch_norm(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                             struct rt_shape *output, struct rt_error *error) {
    static const char *const roles[] = {"data", "scale", "shift", "mean", "variance"};
    if (!check_epsilon(op, error))
        return false;
    if (inputs[0].rank < 2)
        return rt_fail(error, "the data needs a batch and a channel dimension, not shape %s",
                       RT_SHAPE_TEXT(&inputs[0]));
    for (size_t i = 1; i < RT_COUNT(roles); i++)
        if (!rt_check_vector(&inputs[i], inputs[0].dims[1], roles[i], error))
            return false;
    return rt_infer_same_shape(op, inputs, count, output, error);
}

static bool batch_norm(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_BATCH_NORM, call);
    rt_kernel_keep_layout(&kernel);
    return rt_launch(&kernel, call, error);
}

static bool infer_layer_norm(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                             struct rt_shape *output, struct rt_error *error) {
    int length = inputs[0].dims[inputs[0].rank - 1];
    return check_epsilon(op, error) && rt_check_vector(&inputs[1], length, "scale", error) &&
           rt_check_vector(&inputs[2], length, "shift", error) &&
           rt_infer_same_shape(op, inputs, count, output, error);
}

static bool layer_norm(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_LAYER_NORM, call);
    rt_kernel_want_plain(&kernel, 0);
    int length = call->inputs[1].shape.dims[0];
    kernel.output.shape = kernel.inputs[0].shape =
        RT_SHAPE((int)rt_shape_elements(&call->output.shape) / length, length);
    return rt_launch(&kernel, call, error);
}

static bool infer_softmax(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                          struct rt_shape *output, struct rt_error *error) {
    return rt_check_axis(op->params.axis, &inputs[0], error) &&
           rt_infer_same_shape(op, inputs, count, output, error);
}

static bool softmax(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_SOFTMAX, call);
    kernel.params.axis = rt_resolve_axis(kernel.params.axis, &kernel.output.shape);
    rt_kernel_keep_layout(&kernel);
    return rt_launch(&kernel, call, error);
}

struct rt_op rt_batch_norm(float epsilon) {
    static const struct rt_operator type = {.name = "batch_norm",
                                            .min_inputs = 5,
                                            .max_inputs = 5,
                                            .infer_shape = infer_batch_norm,
                                            .infer_type = rt_infer_f32,
                                            .forward = batch_norm};
    return (struct rt_op){.type = &type, .params.epsilon = epsilon};
}

struct rt_op rt_layer_norm(float epsilon) {
    static const struct rt_operator type = {.name = "layer_norm",
                                            .min_inputs = 3,
                                            .max_inputs = 3,
                                            .infer_shape = infer_layer_norm,
                                            .infer_type = rt_infer_f32,
                                            .forward = layer_norm};
    return (struct rt_op){.type = &type, .params.epsilon = epsilon};
}

struct rt_op rt_softmax(int axis) {
    static const struct rt_operator type = {.name = "softmax",
                                            .min_inputs = 1,
                                            .max_inputs = 1,
                                            .infer_shape = infer_softmax,
                                            .infer_type = rt_infer_f32,
                                            .forward = softmax};
    return (struct rt_op){.type = &type, .params.axis = axis};
}
