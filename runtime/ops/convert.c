/* Cast and reorder: oneDNN does both with its reorder primitive. */
#include "runtime/ops/operator.h"

static bool check_dtype(enum rt_dtype dtype, struct rt_error *error) {
    return rt_dnnl_has_dtype(dtype) ||
           rt_fail(error, "oneDNN has no %s; rt_map converts any type", rt_dtype_name(dtype));
}

static bool infer_cast_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                            enum rt_dtype *output, struct rt_error *error) {
    return rt_infer_chosen_type(op, inputs, count, output, error) &&
           check_dtype(inputs[0], error) && check_dtype(op->dtype, error);
}

static bool infer_reorder_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                               enum rt_dtype *output, struct rt_error *error) {
    return check_dtype(inputs[0], error) && rt_infer_same_type(op, inputs, count, output, error);
}

static bool cast(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_REORDER, call);
    kernel.output.layout = rt_layout_unless_padded(kernel.inputs[0].layout, &kernel.output.shape);
    return rt_launch(&kernel, call, error);
}

static bool reorder(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_REORDER, call);
    kernel.output.layout = call->op.layout;
    return rt_launch(&kernel, call, error);
}

struct rt_op rt_cast(enum rt_dtype dtype) {
    static const struct rt_operator type = {.name = "cast",
                                            .min_inputs = 1,
                                            .max_inputs = 1,
                                            .infer_shape = rt_infer_same_shape,
                                            .infer_type = infer_cast_type,
                                            .forward = cast};
    return (struct rt_op){.type = &type, .dtype = dtype};
}

struct rt_op rt_reorder(enum rt_layout layout) {
    static const struct rt_operator type = {.name = "reorder",
                                            .min_inputs = 1,
                                            .max_inputs = 1,
                                            .infer_shape = rt_infer_same_shape,
                                            .infer_type = infer_reorder_type,
                                            .forward = reorder};
    return (struct rt_op){.type = &type, .layout = layout};
}
