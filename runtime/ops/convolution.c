#include "runtime/ndarray/chunk.h"
#include "runtime/ops/operator.h"

static struct rt_window window_of(const struct rt_op *op, const struct rt_shape *weights) {
    struct rt_window window = op->params.window;
    window.size[0] = weights->dims[2];
    window.size[1] = weights->dims[3];
    return window;
}

static bool infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                        struct rt_shape *output, struct rt_error *error) {
    const struct rt_shape *image = &inputs[0];
    const struct rt_shape *weights = &inputs[1];
    int groups = op->params.groups;
    if (weights->rank != 4)
        return rt_fail(error, "the weights need 4 dimensions, not shape %s",
                       RT_SHAPE_TEXT(weights));
    struct rt_window window = window_of(op, weights);
    if (!rt_window_slide(&window, image, output, error))
        return false;
    if (groups < 1 || weights->dims[0] % groups != 0)
        return rt_fail(error, "%d outputs cannot be split into %d groups", weights->dims[0],
                       groups);
    if ((long long)weights->dims[1] * groups != image->dims[1])
        return rt_fail(
            error, "the image has %d channels, but weights %s with groups = %d take %lld",
            image->dims[1], RT_SHAPE_TEXT(weights), groups, (long long)weights->dims[1] * groups);
    output->dims[1] = weights->dims[0];
    return rt_check_epilogue(op, inputs, count, output, error);
}

/* Whether oneDNN's direct kernels, which work on whole blocks of channels, can take the job. */
static bool suits_blocks(const struct rt_kernel *kernel, int block) {
    int groups = kernel->params.groups;
    int inputs = kernel->inputs[0].shape.dims[1];
    int outputs = kernel->output.shape.dims[1];
    bool depthwise = groups == inputs && groups == outputs;
    return outputs % block == 0 &&
           (groups == 1 || depthwise ||
            (inputs / groups % block == 0 && outputs / groups % block == 0));
}

/* Takes the preferred layout, or else stays in the image's, where that is a fast one. */
static void choose_layouts(struct rt_kernel *kernel, enum rt_layout preferred, bool adds) {
    struct rt_tensor *image = &kernel->inputs[0];
    enum rt_layout wanted = preferred != RT_PLAIN ? preferred : image->layout, layout = RT_PLAIN;
    /* In nhwc, oneDNN 2.6 leaves the addend out where a window sees only padding. */
    bool suits_nhwc = !adds || !rt_may_see_only_padding(kernel);
    if ((wanted == RT_NHWC && suits_nhwc) || (wanted == RT_NCHW16C && suits_blocks(kernel, 16)))
        layout = wanted;
    else if (suits_blocks(kernel, 8))
        layout = RT_NCHW8C;
    kernel->output.layout = layout;
    /* The kernels for a network's first layer read its few channels from a plain image. */
    bool first_layer = layout != RT_NHWC && image->shape.dims[1] <= 3;
    image->layout = first_layer ? RT_PLAIN : layout;
}

static bool forward(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_CONVOLUTION, call);
    kernel.params.window = window_of(&call->op, &call->inputs[1].shape);
    rt_kernel_want_plain(&kernel, 1);
    choose_layouts(&kernel, RT_IS_EXPLORED ? RT_PLAIN : call->output.chunk->runtime->image_layout,
                   rt_op_adds(&call->op));
    rt_kernel_add_epilogue(&kernel, &call->op);
    return rt_launch(&kernel, call, error);
}

struct rt_op rt_convolution(struct rt_window window, int groups) {
    static const struct rt_operator type = {.name = "convolution",
                                            .min_inputs = 2,
                                            .max_inputs = 3,
                                            .has_epilogue = true,
                                            .infer_shape = infer_shape,
                                            .infer_type = rt_infer_f32,
                                            .forward = forward};
    return (struct rt_op){.type = &type,
                          .params = {.window = rt_window_with_defaults(window), .groups = groups}};
}
