/* oneDNN 2: fill in an operation descriptor, then make a primitive descriptor from it. */
#include "runtime/dnnl/api.h"

#include <stdlib.h>

dnnl_status_t rt_api_create_md(rt_md **md, int rank, const dnnl_dims_t dims, dnnl_data_type_t type,
                               dnnl_format_tag_t tag) {
    *md = rt_allocate(1, sizeof **md);
    return dnnl_memory_desc_init_by_tag(*md, rank, dims, type, tag);
}

void rt_api_destroy_md(rt_md *md) {
    free(md);
}

dnnl_status_t rt_api_append_eltwise(dnnl_post_ops_t post_ops, dnnl_alg_kind_t algorithm,
                                    float alpha, float beta) {
    return dnnl_post_ops_append_eltwise(post_ops, 1.0F, algorithm, alpha, beta);
}

dnnl_status_t rt_api_append_sum(dnnl_post_ops_t post_ops) {
    return dnnl_post_ops_append_sum(post_ops, 1.0F);
}

union operation {
    dnnl_convolution_desc_t convolution;
    dnnl_inner_product_desc_t inner_product;
    dnnl_matmul_desc_t matmul;
    dnnl_pooling_v2_desc_t pooling;
    dnnl_batch_normalization_desc_t batch_norm;
    dnnl_layer_normalization_desc_t layer_norm;
    dnnl_eltwise_desc_t eltwise;
    dnnl_softmax_desc_t softmax;
    dnnl_binary_desc_t binary;
};

static dnnl_status_t describe_operation(union operation *operation, const struct rt_request *r) {
    const dnnl_prop_kind_t inference = dnnl_forward_inference;
    const struct rt_params *params = &r->kernel->params;
    rt_md *const *in = r->inputs;
    switch (r->kernel->kind) {
    case RT_KERNEL_CONVOLUTION:
        return dnnl_dilated_convolution_forward_desc_init(
            &operation->convolution, inference, dnnl_convolution_direct, in[0], in[1], in[2],
            r->output, r->stride, r->dilation, r->padding, r->end_padding);
    case RT_KERNEL_INNER_PRODUCT:
        return dnnl_inner_product_forward_desc_init(&operation->inner_product, inference, in[0],
                                                    in[1], in[2], r->output);
    case RT_KERNEL_MATMUL:
        return dnnl_matmul_desc_init(&operation->matmul, in[0], in[1], NULL, r->output);
    case RT_KERNEL_POOLING:
        return dnnl_pooling_v2_forward_desc_init(&operation->pooling, inference, r->algorithm,
                                                 in[0], r->output, r->stride, r->size, r->dilation,
                                                 r->padding, r->end_padding);
    case RT_KERNEL_BATCH_NORM:
        return dnnl_batch_normalization_forward_desc_init(&operation->batch_norm, inference, in[0],
                                                          params->epsilon, RT_BATCH_NORM_FLAGS);
    case RT_KERNEL_LAYER_NORM:
        return dnnl_layer_normalization_forward_desc_init(
            &operation->layer_norm, inference, in[0], NULL, params->epsilon, RT_LAYER_NORM_FLAGS);
    case RT_KERNEL_ELTWISE:
        return dnnl_eltwise_forward_desc_init(&operation->eltwise, inference, r->algorithm, in[0],
                                              params->function.alpha, params->function.beta);
    case RT_KERNEL_SOFTMAX:
        return dnnl_softmax_forward_desc_init(&operation->softmax, inference, in[0], params->axis);
    case RT_KERNEL_BINARY:
        return dnnl_binary_desc_init(&operation->binary, r->algorithm, in[0], in[1], r->output);
    default:
        return dnnl_invalid_arguments;
    }
}

static dnnl_status_t describe_concat(dnnl_primitive_desc_t *descriptor,
                                     const struct rt_request *r) {
    rt_md sources[RT_MAX_INPUTS];
    for (int i = 0; i < r->kernel->input_count; i++)
        sources[i] = *r->inputs[i];
    return dnnl_concat_primitive_desc_create(descriptor, r->output, r->kernel->input_count,
                                             r->kernel->params.axis, sources, r->attributes,
                                             r->engine);
}

dnnl_status_t rt_api_describe(dnnl_primitive_desc_t *descriptor, const struct rt_request *request) {
    if (request->kernel->kind == RT_KERNEL_CONCAT)
        return describe_concat(descriptor, request);
    union operation operation;
    RT_DNNL_TRY(describe_operation(&operation, request));
    return dnnl_primitive_desc_create(descriptor, &operation, request->attributes, request->engine,
                                      NULL);
}
