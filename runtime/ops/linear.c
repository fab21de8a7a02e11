/* The fully connected layer and the matrix product. */
#include "runtime/ops/operator.h"

/* Each row of the data begins at `axis`: 1 for a fully connected layer, and -1 for a dense one. */
static struct rt_shape rows_of(const struct rt_shape *data, int axis) {
    int rows = 1;
    for (axis = rt_resolve_axis(axis, data); axis-- > 0;)
        rows *= data->dims[axis];
    return RT_SHAPE(rows, (int)(rt_shape_elements(data) / (size_t)rows));
}

static bool infer_fully_connected(const struct rt_op *op, const struct rt_shape inputs[],
                                  size_t count, struct rt_shape *output, struct rt_error *error) {
    struct rt_shape data = rows_of(&inputs[0], op->params.axis);
    const struct rt_shape *weights = &inputs[1];
    if (weights->rank != 2 || weights->dims[1] != data.dims[1])
        return rt_fail(error, "data of shape %s needs weights of shape Nx%d, not %s",
                       RT_SHAPE_TEXT(&inputs[0]), data.dims[1], RT_SHAPE_TEXT(weights));
    *output = op->params.axis < 0 ? inputs[0] : data;
    output->dims[output->rank - 1] = weights->dims[0];
    return rt_check_epilogue(op, inputs, count, output, error);
}

static bool fully_connected(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_INNER_PRODUCT, call);
    rt_kernel_want_plain(&kernel, 0);
    kernel.inputs[0].shape = rows_of(&call->inputs[0].shape, call->op.params.axis);
    kernel.output.shape = rows_of(&call->output.shape, -1);
    rt_kernel_add_epilogue(&kernel, &call->op);
    return rt_launch(&kernel, call, error);
}

static bool infer_matmul(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                         struct rt_shape *output, struct rt_error *error) {
    (void)op, (void)count;
    const struct rt_shape *left = &inputs[0];
    const struct rt_shape *right = &inputs[1];
    int rank = left->rank;
    bool fits = rank >= 2 && right->rank == rank && left->dims[rank - 1] == right->dims[rank - 2];
    *output = *left;
    for (int axis = 0; fits && axis < rank - 2; axis++)
        fits = rt_broadcast_dim(&output->dims[axis], right->dims[axis]);
    if (!fits)
        return rt_fail(error, "shapes %s and %s are not (..., m, k) and (..., k, n) of one rank",
                       RT_SHAPE_TEXT(left), RT_SHAPE_TEXT(right));
    output->dims[rank - 1] = right->dims[rank - 1];
    return true;
}

static bool matmul(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_MATMUL, call);
    rt_kernel_want_plain(&kernel, 0);
    return rt_launch(&kernel, call, error);
}

struct rt_op rt_fully_connected(void) {
    static const struct rt_operator type = {.name = "fully_connected",
                                            .min_inputs = 2,
                                            .max_inputs = 3,
                                            .has_epilogue = true,
                                            .infer_shape = infer_fully_connected,
                                            .infer_type = rt_infer_f32,
                                            .forward = fully_connected};
    return (struct rt_op){.type = &type, .params.axis = 1};
}

struct rt_op rt_dense(void) {
    struct rt_op op = rt_fully_connected();
    op.params.axis = -1;
    return op;
}

struct rt_op rt_matmul(void) {
    static const struct rt_operator type = {.name = "matmul",
                                            .min_inputs = 2,
                                            .max_inputs = 2,
                                            .infer_shape = infer_matmul,
                                            .infer_type = rt_infer_f32,
                                            .forward = matmul};
    return (struct rt_op){.type = &type};
}
