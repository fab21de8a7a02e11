/* oneDNN 3: one call makes a primitive descriptor. */
#include "runtime/dnnl/api.h"
#include "runtime/dnnl/kernel.h"

#include <string.h>

#if DNNL_VERSION_MAJOR >= 3 /* lets a linter read this file beside oneDNN 2's headers */

dnnl_status_t rt_api_create_md(rt_md **md, int rank, const dnnl_dims_t dims, dnnl_data_type_t type,
                               dnnl_format_tag_t tag) {
    return dnnl_memory_desc_create_with_tag(md, rank, dims, type, tag);
}

void rt_api_destroy_md(rt_md *md) {
    dnnl_memory_desc_destroy(md);
}

dnnl_status_t rt_api_append_eltwise(dnnl_post_ops_t post_ops, dnnl_alg_kind_t algorithm,
                                    float alpha, float beta) {
    return dnnl_post_ops_append_eltwise(post_ops, algorithm, alpha, beta);
}

dnnl_status_t rt_api_append_sum(dnnl_post_ops_t post_ops) {
    return dnnl_post_ops_append_sum(post_ops, 1.0F, 0, dnnl_data_type_undef);
}

/* In oneDNN 3.7 those kernels crash if every window misses the image. */
static dnnl_status_t pass_over_brgemm(dnnl_primitive_desc_t descriptor) {
    for (const char *name;;) {
        RT_DNNL_TRY(dnnl_primitive_desc_query(descriptor, dnnl_query_impl_info_str, 0, &name));
        if (!strstr(name, "brg"))
            return dnnl_success;
        RT_DNNL_TRY(dnnl_primitive_desc_next_impl(descriptor));
    }
}

dnnl_status_t rt_api_describe(dnnl_primitive_desc_t *descriptor, const struct rt_request *request) {
    const dnnl_prop_kind_t inference = dnnl_forward_inference;
    const struct rt_request *r = request;
    const struct rt_params *params = &r->kernel->params;
    const rt_md *const *in = (const rt_md *const *)r->inputs;
    switch (r->kernel->kind) {
    case RT_KERNEL_CONVOLUTION:
        RT_DNNL_TRY(dnnl_convolution_forward_primitive_desc_create(
            descriptor, r->engine, inference, dnnl_convolution_direct, in[0], in[1], in[2],
            r->output, r->stride, r->dilation, r->padding, r->end_padding, r->attributes));
        return rt_may_see_only_padding(r->kernel) ? pass_over_brgemm(*descriptor) : dnnl_success;
    case RT_KERNEL_INNER_PRODUCT:
        return dnnl_inner_product_forward_primitive_desc_create(
            descriptor, r->engine, inference, in[0], in[1], in[2], r->output, r->attributes);
    case RT_KERNEL_MATMUL:
        return dnnl_matmul_primitive_desc_create(descriptor, r->engine, in[0], in[1], NULL,
                                                 r->output, r->attributes);
    case RT_KERNEL_POOLING:
        return dnnl_pooling_forward_primitive_desc_create(
            descriptor, r->engine, inference, r->algorithm, in[0], r->output, r->stride, r->size,
            r->dilation, r->padding, r->end_padding, r->attributes);
    case RT_KERNEL_BATCH_NORM:
        return dnnl_batch_normalization_forward_primitive_desc_create(
            descriptor, r->engine, inference, in[0], r->output, params->epsilon,
            RT_BATCH_NORM_FLAGS, r->attributes);
    case RT_KERNEL_LAYER_NORM:
        return dnnl_layer_normalization_forward_primitive_desc_create(
            descriptor, r->engine, inference, in[0], r->output, NULL, params->epsilon,
            RT_LAYER_NORM_FLAGS, r->attributes);
    case RT_KERNEL_ELTWISE:
        return dnnl_eltwise_forward_primitive_desc_create(
            descriptor, r->engine, inference, r->algorithm, in[0], r->output,
            params->function.alpha, params->function.beta, r->attributes);
    case RT_KERNEL_SOFTMAX:
        return dnnl_softmax_forward_primitive_desc_create(descriptor, r->engine, inference,
                                                          dnnl_softmax_accurate, in[0], r->output,
                                                          params->axis, r->attributes);
    case RT_KERNEL_BINARY:
        return dnnl_binary_primitive_desc_create(descriptor, r->engine, r->algorithm, in[0], in[1],
                                                 r->output, r->attributes);
    case RT_KERNEL_CONCAT:
        return dnnl_concat_primitive_desc_create(descriptor, r->engine, r->output,
                                                 r->kernel->input_count, params->axis, in,
                                                 r->attributes);
    default:
        return dnnl_invalid_arguments;
    }
}

#endif
