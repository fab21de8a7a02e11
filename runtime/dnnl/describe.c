#include "runtime/dnnl/describe.h"

static const dnnl_data_type_t types[] = {
    [RT_F32] = dnnl_f32, [RT_S32] = dnnl_s32, [RT_S8] = dnnl_s8, [RT_U8] = dnnl_u8};

static const dnnl_format_tag_t plain_tags[RT_MAX_RANK + 1] = {
    [1] = dnnl_a, [2] = dnnl_ab, [3] = dnnl_abc, [4] = dnnl_abcd, [5] = dnnl_abcde};

static const dnnl_format_tag_t image_tags[] = {
    [RT_NHWC] = dnnl_nhwc, [RT_NCHW8C] = dnnl_nChw8c, [RT_NCHW16C] = dnnl_nChw16c};

static const dnnl_alg_kind_t algorithms[] = {
    [RT_RELU] = dnnl_eltwise_relu,
    [RT_ELU] = dnnl_eltwise_elu,
    [RT_CLIP] = dnnl_eltwise_clip,
    [RT_LINEAR] = dnnl_eltwise_linear,
    [RT_GELU] = dnnl_eltwise_gelu_erf,
    [RT_SIGMOID] = dnnl_eltwise_logistic,
    [RT_TANH] = dnnl_eltwise_tanh,
    [RT_EXP] = dnnl_eltwise_exp,
    [RT_ABS] = dnnl_eltwise_abs,
    [RT_SQUARE] = dnnl_eltwise_square,
    [RT_SQRT] = dnnl_eltwise_sqrt,
    [RT_ADD] = dnnl_binary_add,
    [RT_SUBTRACT] = dnnl_binary_sub,
    [RT_MULTIPLY] = dnnl_binary_mul,
    [RT_DIVIDE] = dnnl_binary_div,
    [RT_MAXIMUM] = dnnl_binary_max,
    [RT_MINIMUM] = dnnl_binary_min,
    [RT_POOL_MAX] = dnnl_pooling_max,
    [RT_POOL_AVERAGE] = dnnl_pooling_avg_exclude_padding,
    [RT_POOL_AVERAGE_PADDED] = dnnl_pooling_avg_include_padding,
};

static dnnl_status_t describe_as(rt_md **md, struct rt_tensor tensor, dnnl_format_tag_t tag) {
    dnnl_dims_t dims = {0};
    for (int axis = 0; axis < tensor.shape.rank; axis++)
        dims[axis] = tensor.shape.dims[axis];
    return rt_api_create_md(md, tensor.shape.rank, dims, types[tensor.dtype], tag);
}

dnnl_status_t rt_describe_any_layout(rt_md **md, struct rt_tensor tensor) {
    return describe_as(md, tensor, dnnl_format_tag_any);
}

dnnl_status_t rt_describe_tensor(rt_md **md, struct rt_tensor tensor) {
    if (tensor.layout == RT_PLAIN)
        return describe_as(md, tensor, plain_tags[tensor.shape.rank]);
    return describe_as(md, tensor, image_tags[tensor.layout]);
}

/* oneDNN wants the groups of a convolution as a leading dimension of its weights. */
static struct rt_tensor weights_of(const struct rt_kernel *kernel) {
    struct rt_tensor weights = kernel->inputs[RT_WEIGHTS_INPUT];
    const int *dims = kernel->inputs[RT_WEIGHTS_INPUT].shape.dims;
    int groups = kernel->params.groups;
    if (groups > 1)
        weights.shape = RT_SHAPE(groups, dims[0] / groups, dims[1], dims[2], dims[3]);
    return weights;
}

dnnl_status_t rt_describe_plain_weights(rt_md **md, const struct rt_kernel *kernel) {
    return rt_describe_tensor(md, weights_of(kernel));
}

/* oneDNN's binary primitive never learns of a blocked layout: 2.6 can take a block to be as wide as
 * the CPU's vectors, and then runs past its buffers. Where every operand is in the output's order
 * or is one number, the order does not matter, so the blocks pass for plain data. */
static dnnl_status_t describe_operand(rt_md **md, const struct rt_kernel *kernel,
                                      struct rt_tensor tensor) {
    if (kernel->kind == RT_KERNEL_BINARY && rt_channel_block(tensor.layout) > 1)
        tensor.layout = RT_PLAIN;
    return rt_describe_tensor(md, tensor);
}

static dnnl_status_t append_post_ops(const struct rt_request *request, dnnl_post_ops_t post_ops) {
    rt_md *const *operand = &request->inputs[2];
    if (request->kernel->accumulates)
        RT_DNNL_TRY(rt_api_append_sum(post_ops));
    for (int i = 0; i < request->kernel->post_op_count; i++) {
        const struct rt_function *function = &request->kernel->post_ops[i];
        dnnl_alg_kind_t algorithm = algorithms[function->algorithm];
        if (rt_is_arithmetic(function->algorithm))
            RT_DNNL_TRY(dnnl_post_ops_append_binary(post_ops, algorithm, *operand++));
        else
            RT_DNNL_TRY(
                rt_api_append_eltwise(post_ops, algorithm, function->alpha, function->beta));
    }
    return dnnl_primitive_attr_set_post_ops(request->attributes, post_ops);
}

/* The scratchpad that oneDNN would manage belongs to the thread that made the primitive. */
dnnl_status_t rt_create_bare_attributes(dnnl_primitive_attr_t *attributes) {
    RT_DNNL_TRY(dnnl_primitive_attr_create(attributes));
    return dnnl_primitive_attr_set_scratchpad_mode(*attributes, dnnl_scratchpad_mode_user);
}

static dnnl_status_t create_attributes(struct rt_request *request) {
    RT_DNNL_TRY(rt_create_bare_attributes(&request->attributes));
    if (request->kernel->post_op_count == 0 && !request->kernel->accumulates)
        return dnnl_success;
    dnnl_post_ops_t post_ops = NULL;
    RT_DNNL_TRY(dnnl_post_ops_create(&post_ops));
    dnnl_status_t status = append_post_ops(request, post_ops);
    dnnl_post_ops_destroy(post_ops);
    return status;
}

dnnl_status_t rt_request_open(struct rt_request *request, const struct rt_kernel *kernel,
                              dnnl_engine_t engine) {
    *request = (struct rt_request){.kernel = kernel,
                                   .engine = engine,
                                   .algorithm = algorithms[kernel->params.function.algorithm]};
    const struct rt_window *window = &kernel->params.window;
    for (int axis = 0; axis < 2; axis++) {
        request->size[axis] = window->size[axis];
        request->stride[axis] = window->stride[axis];
        request->padding[axis] = window->padding[axis];
        request->end_padding[axis] = window->padding[axis] + window->extra_padding[axis];
        request->dilation[axis] = window->dilation[axis] - 1; /* oneDNN counts the gaps */
    }
    if (kernel->kind == RT_KERNEL_BINARY && !rt_binary_layouts_suit(kernel))
        return dnnl_unimplemented;
    for (int i = 0; i < kernel->input_count; i++)
        if (rt_kernel_packs_input(kernel, i))
            RT_DNNL_TRY(rt_describe_any_layout(&request->inputs[i], weights_of(kernel)));
        else
            RT_DNNL_TRY(describe_operand(&request->inputs[i], kernel, kernel->inputs[i]));
    RT_DNNL_TRY(describe_operand(&request->output, kernel, kernel->output));
    return create_attributes(request);
}

void rt_request_close(struct rt_request *request) {
    for (int i = 0; i < request->kernel->input_count; i++)
        rt_api_destroy_md(request->inputs[i]);
    rt_api_destroy_md(request->output);
    dnnl_primitive_attr_destroy(request->attributes);
}

dnnl_status_t rt_request_describe(const struct rt_request *request,
                                  dnnl_primitive_desc_t *descriptor) {
    if (request->kernel->kind != RT_KERNEL_REORDER)
        return rt_api_describe(descriptor, request);
    return dnnl_reorder_primitive_desc_create(descriptor, request->inputs[0], request->engine,
                                              request->output, request->engine,
                                              request->attributes);
}

static int binary_argument_number(const struct rt_kernel *kernel, int input) {
    int operand = 2;
    for (int i = 0; i < kernel->post_op_count; i++)
        if (rt_is_arithmetic(kernel->post_ops[i].algorithm) && operand++ == input)
            return DNNL_ARG_ATTR_MULTIPLE_POST_OP(i) | DNNL_ARG_SRC_1;
    return input == 0 ? DNNL_ARG_SRC_0 : DNNL_ARG_SRC_1;
}

int rt_argument_number(const struct rt_kernel *kernel, int input) {
    static const int layer[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS};
    static const int batch_norm[] = {DNNL_ARG_SRC, DNNL_ARG_SCALE, DNNL_ARG_SHIFT, DNNL_ARG_MEAN,
                                     DNNL_ARG_VARIANCE};
    switch (kernel->kind) {
    case RT_KERNEL_CONCAT:
        return DNNL_ARG_MULTIPLE_SRC + input;
    case RT_KERNEL_BINARY:
        return binary_argument_number(kernel, input);
    case RT_KERNEL_BATCH_NORM:
    case RT_KERNEL_LAYER_NORM:
        return batch_norm[input];
    default:
        return layer[input];
    }
}
