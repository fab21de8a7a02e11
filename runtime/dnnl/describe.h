/* Translates the runtime's kernels into oneDNN's descriptors. */
#ifndef RUNTIME_DNNL_DESCRIBE_H
#define RUNTIME_DNNL_DESCRIBE_H

#include "runtime/dnnl/api.h"

/* The process's CPU engine. A thread's first call also keeps OpenMP from giving it helpers. Call it
 * outside an opaque region, since it may wait for the thread that makes the engine. */
dnnl_engine_t rt_dnnl_engine(void);

/* Gives the calling thread's kernels so many helpers. oneDNN reads that both as it makes a
 * primitive and as it runs one. A build for racebench has none. */
#ifdef RACEBENCH
#define rt_dnnl_use_helpers(count) ((void)0)
#else
void rt_dnnl_use_helpers(int count);
#endif

/* The functions below are called inside an opaque region. */

/* Translates all of the kernel. Weights that it packs are left for oneDNN to lay out. The request
 * must be closed even after a failure. */
dnnl_status_t rt_request_open(struct rt_request *request, const struct rt_kernel *kernel,
                              dnnl_engine_t engine);
void rt_request_close(struct rt_request *request);

dnnl_status_t rt_request_describe(const struct rt_request *request,
                                  dnnl_primitive_desc_t *descriptor);

dnnl_status_t rt_describe_tensor(rt_md **md, struct rt_tensor tensor);
dnnl_status_t rt_describe_any_layout(rt_md **md, struct rt_tensor tensor);

/* With no post-op. The caller destroys them, even after a failure. */
dnnl_status_t rt_create_bare_attributes(dnnl_primitive_attr_t *attributes);

/* The kernel's weights as the caller holds them. */
dnnl_status_t rt_describe_plain_weights(rt_md **md, const struct rt_kernel *kernel);

/* The DNNL_ARG_ number under which oneDNN expects one of the kernel's inputs. */
int rt_argument_number(const struct rt_kernel *kernel, int input);

#endif
