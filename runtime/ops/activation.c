#include "runtime/ops/operator.h"

static bool infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                        struct rt_shape *output, struct rt_error *error) {
    const struct rt_function *function = &op->params.function;
    if (!rt_is_activation(function->algorithm))
        return rt_fail(error, "algorithm %d is not an activation", (int)function->algorithm);
    if (function->algorithm == RT_CLIP && !(function->alpha <= function->beta))
        return rt_fail(error, "cannot clip to the empty range from %g to %g", function->alpha,
                       function->beta);
    return rt_infer_same_shape(op, inputs, count, output, error);
}

static bool forward(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_ELTWISE, call);
    rt_kernel_keep_layout(&kernel);
    return rt_launch(&kernel, call, error);
}

struct rt_op rt_activation(enum rt_algorithm algorithm, float alpha, float beta) {
    static const struct rt_operator type = {.name = "activation",
                                            .min_inputs = 1,
                                            .max_inputs = 1,
                                            .pointwise = true,
                                            .infer_shape = infer_shape,
                                            .infer_type = rt_infer_f32,
                                            .forward = forward};
    return (struct rt_op){.type = &type, .params.function = {algorithm, alpha, beta}};
}

struct rt_op rt_relu(void) {
    return rt_activation(RT_RELU, 0, 0);
}
