#include "runtime/ops/operator.h"

static struct rt_window window_of(const struct rt_op *op, const struct rt_shape *image) {
    struct rt_window window = op->params.window;
    for (int axis = 0; axis < 2; axis++)
        if (window.size[axis] == 0)
            window.size[axis] = image->dims[2 + axis];
    return window;
}

static bool infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                        struct rt_shape *output, struct rt_error *error) {
    (void)count;
    enum rt_algorithm algorithm = op->params.function.algorithm;
    if (algorithm < RT_POOL_MAX || algorithm > RT_POOL_AVERAGE_PADDED)
        return rt_fail(error, "algorithm %d is not a kind of pooling", (int)algorithm);
    struct rt_window window = window_of(op, &inputs[0]);
    if (!rt_window_slide(&window, &inputs[0], output, error))
        return false;
    /* Either would allow a window that holds no value of the image. */
    for (int axis = 0; axis < 2; axis++) {
        int extra = window.extra_padding[axis],
            padding = window.padding[axis] + (extra > 0 ? extra : 0);
        if (window.dilation[axis] > inputs[0].dims[2 + axis])
            return rt_fail(error, "the dilation, %d, must be at most the image's size, %d",
                           window.dilation[axis], inputs[0].dims[2 + axis]);
        if (padding >= window.size[axis])
            return rt_fail(error, "the padding, %d, must be less than the window's size, %d",
                           padding, window.size[axis]);
    }
    return true;
}

static bool forward(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_POOLING, call);
    kernel.params.window = window_of(&call->op, &call->inputs[0].shape);
    rt_kernel_keep_layout(&kernel);
    return rt_launch(&kernel, call, error);
}

struct rt_op rt_pooling(enum rt_algorithm algorithm, struct rt_window window) {
    static const struct rt_operator type = {.name = "pooling",
                                            .min_inputs = 1,
                                            .max_inputs = 1,
                                            .infer_shape = infer_shape,
                                            .infer_type = rt_infer_f32,
                                            .forward = forward};
    return (struct rt_op){
        .type = &type,
        .params = {.function.algorithm = algorithm, .window = rt_window_with_defaults(window)}};
}
