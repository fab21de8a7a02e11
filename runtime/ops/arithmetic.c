#include "runtime/ops/operator.h"

/* The shape with leading dimensions of 1, up to `rank`. */
static struct rt_shape widen(const struct rt_shape *shape, int rank) {
    struct rt_shape wide = {.rank = rank};
    int added = rank - shape->rank;
    for (int axis = 0; axis < rank; axis++)
        wide.dims[axis] = axis < added ? 1 : shape->dims[axis - added];
    return wide;
}

bool rt_broadcast_shape(struct rt_shape *shape, const struct rt_shape *other,
                        struct rt_error *error) {
    int rank = shape->rank > other->rank ? shape->rank : other->rank;
    struct rt_shape left = widen(shape, rank), right = widen(other, rank);
    for (int axis = 0; axis < rank; axis++)
        if (!rt_broadcast_dim(&left.dims[axis], right.dims[axis]))
            return rt_fail(error, "shapes %s and %s cannot be broadcast together",
                           RT_SHAPE_TEXT(shape), RT_SHAPE_TEXT(other));
    *shape = left;
    return true;
}

static bool infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                        struct rt_shape *output, struct rt_error *error) {
    (void)count;
    if (!rt_is_arithmetic(op->params.function.algorithm))
        return rt_fail(error, "algorithm %d is not arithmetic", (int)op->params.function.algorithm);
    *output = inputs[0];
    return rt_broadcast_shape(output, &inputs[1], error);
}

void rt_kernel_broadcast(struct rt_kernel *kernel) {
    struct rt_tensor *output = &kernel->output;
    if (rt_shape_equal(&kernel->inputs[0].shape, &output->shape))
        rt_kernel_keep_layout(kernel);
    for (int i = 0; i < kernel->input_count; i++) {
        struct rt_tensor *input = &kernel->inputs[i];
        if (rt_shape_equal(&input->shape, &output->shape)) {
            input->layout = output->layout;
        } else {
            input->layout = RT_PLAIN;
            input->shape = widen(&input->shape, output->shape.rank);
        }
    }
    if (!rt_binary_layouts_suit(kernel)) {
        output->layout = RT_PLAIN;
        rt_kernel_want_plain(kernel, 0);
    }
}

static bool forward(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_BINARY, call);
    rt_kernel_broadcast(&kernel);
    return rt_launch(&kernel, call, error);
}

struct rt_op rt_arithmetic(enum rt_algorithm algorithm) {
    static const struct rt_operator type = {.name = "arithmetic",
                                            .min_inputs = 2,
                                            .max_inputs = 2,
                                            .pointwise = true,
                                            .infer_shape = infer_shape,
                                            .infer_type = rt_infer_f32,
                                            .forward = forward};
    return (struct rt_op){.type = &type, .params.function.algorithm = algorithm};
}
