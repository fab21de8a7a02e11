/* The fused operator: a chain of pointwise steps that runs as one oneDNN primitive with post-ops.
 * Every caller of a cached graph, and every worker, uses the same one. */
#ifndef RUNTIME_GRAPH_FUSED_H
#define RUNTIME_GRAPH_FUSED_H

#include "runtime/graph/passes.h"

#include <pthread.h>

enum {
    RT_FUSED_STEPS = RT_MAX_POST_OPS,
    RT_FUSED_INPUTS = RT_MAX_INPUTS - 1, /* a chain may need its first input twice */
    RT_FUSED_KERNELS = 16,
};

/* What the chain does for inputs of certain shapes. */
struct rt_fused_kernel {
    /* From shape inference. */
    struct rt_shape inputs[RT_FUSED_INPUTS];
    struct rt_shape results[RT_FUSED_STEPS];
    /* Generated at the first forward pass; until then there are no steps. */
    size_t step_count;
    struct rt_function steps[RT_FUSED_STEPS];
    enum rt_dtype dtype;
};

struct rt_fused {
    pthread_mutex_t lock; /* guards all below */
    /* Each step takes the one before it as input 0, and the next unused input as input 1. */
    struct rt_graph subgraph;
    enum rt_dtype dtype; /* from type inference */
    size_t kernels_made;
    struct rt_fused_kernel kernels[RT_FUSED_KERNELS]; /* one more replaces the oldest */
};

/* Takes the subgraph over. */
struct rt_op rt_fused_create(struct rt_graph *subgraph);

/* Frees the operator once its pushed calls have finished. */
void rt_fused_delete(struct rt_engine *engine, const struct rt_op *op);

/* The operator's inferences. Each runs a pass over the subgraph and records the result. */
bool rt_fused_infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                          struct rt_shape *output, struct rt_error *error);
bool rt_fused_infer_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                         enum rt_dtype *output, struct rt_error *error);

/* Starts a kernel from a subgraph that has its shapes, and returns the shape of the output. */
struct rt_shape rt_fused_kernel_init(struct rt_fused_kernel *kernel, const struct rt_graph *graph);

/* Keeps the kernel, unless there is one for its inputs. The caller holds the lock. */
void rt_fused_record(struct rt_fused *fused, const struct rt_fused_kernel *kernel);

#endif
