/* What differs between oneDNN's API 2 and API 3. The build picks api2.c or api3.c. Like all of
 * oneDNN, these functions are called only inside an opaque region. */
#ifndef RUNTIME_DNNL_API_H
#define RUNTIME_DNNL_API_H

#include "runtime/dnnl/signature.h"

#include <dnnl.h>

/* Returns from the enclosing function unless the call succeeds. */
#define RT_DNNL_TRY(call)                                                                          \
    do {                                                                                           \
        dnnl_status_t tried = (call);                                                              \
        if (tried != dnnl_success)                                                                 \
            return tried;                                                                          \
    } while (0)

/* A memory descriptor, always behind a pointer because API 3 hides its size. */
#if DNNL_VERSION_MAJOR >= 3
typedef struct dnnl_memory_desc rt_md;
#else
typedef dnnl_memory_desc_t rt_md;
#endif

/* A kernel in oneDNN's terms. Absent inputs are NULL, as is a concat's output left to oneDNN. */
struct rt_request {
    const struct rt_kernel *kernel;
    dnnl_engine_t engine;
    dnnl_primitive_attr_t attributes;
    dnnl_alg_kind_t algorithm;
    rt_md *inputs[RT_MAX_INPUTS];
    rt_md *output;
    dnnl_dims_t size, stride, padding, end_padding, dilation;
};

enum {
    RT_LAYER_NORM_FLAGS = dnnl_use_scale | dnnl_use_shift,
    RT_BATCH_NORM_FLAGS = dnnl_use_global_stats | RT_LAYER_NORM_FLAGS
};

dnnl_status_t rt_api_create_md(rt_md **md, int rank, const dnnl_dims_t dims, dnnl_data_type_t type,
                               dnnl_format_tag_t tag);

/* Accepts NULL. */
void rt_api_destroy_md(rt_md *md);

dnnl_status_t rt_api_append_eltwise(dnnl_post_ops_t post_ops, dnnl_alg_kind_t algorithm,
                                    float alpha, float beta);

dnnl_status_t rt_api_append_sum(dnnl_post_ops_t post_ops);

/* For every kind but the reorder, which both APIs describe alike. */
dnnl_status_t rt_api_describe(dnnl_primitive_desc_t *descriptor, const struct rt_request *request);

#endif
