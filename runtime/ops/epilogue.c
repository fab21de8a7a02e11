/* What a convolution or a fully connected layer does to its result before it stores it. */
#include "runtime/ops/operator.h"

/* Any other operator becomes the empty one, which is refused when it is used. */
struct rt_op rt_then_add(struct rt_op layer) {
    if (!layer.type || !layer.type->has_epilogue || layer.epilogue.adds || layer.epilogue.activates)
        return (struct rt_op){0};
    layer.epilogue.adds = true;
    return layer;
}

struct rt_op rt_then_activate(struct rt_op layer, struct rt_function activation) {
    if (!layer.type || !layer.type->has_epilogue || layer.epilogue.activates)
        return (struct rt_op){0};
    layer.epilogue.activates = true;
    layer.epilogue.activation = activation;
    return layer;
}

bool rt_check_epilogue(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                       const struct rt_shape *output, struct rt_error *error) {
    if (count > 2 && !rt_check_vector(&inputs[2], inputs[1].dims[0], "bias", error))
        return false;
    if (op->epilogue.adds && !rt_shape_equal(&inputs[RT_ADDEND_INPUT], output))
        return rt_fail(error, "the addend must have shape %s, not %s", RT_SHAPE_TEXT(output),
                       RT_SHAPE_TEXT(&inputs[RT_ADDEND_INPUT]));
    if (!op->epilogue.activates)
        return true;
    const struct rt_function *function = &op->epilogue.activation;
    struct rt_op alone = rt_activation(function->algorithm, function->alpha, function->beta);
    return rt_op_infer_shape(&alone, output, 1, &(struct rt_shape){0}, error);
}

void rt_kernel_add_epilogue(struct rt_kernel *kernel, const struct rt_op *op) {
    struct rt_epilogue epilogue = op->epilogue;
    if (epilogue.adds) {
        kernel->accumulates = 1;
        kernel->inputs[--kernel->input_count].layout = kernel->output.layout;
    }
    if (epilogue.activates)
        kernel->post_ops[kernel->post_op_count++] = epilogue.activation;
}
