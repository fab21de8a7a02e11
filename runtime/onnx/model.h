/* Loads an ONNX model as a cached graph. docs/models.md lists the operators. */
#ifndef RUNTIME_ONNX_MODEL_H
#define RUNTIME_ONNX_MODEL_H

#include "runtime/graph/graph.h"

/* Values on the host, in plain order. As in ONNX, the rank may be 0 and so may a dimension. */
struct rt_host_tensor {
    struct rt_shape shape;
    enum rt_dtype dtype;
    void *data;
};

size_t rt_host_tensor_bytes(const struct rt_host_tensor *tensor);

/* Reads a file that holds one TensorProto, as ONNX's test folders do. The caller frees `data`. */
bool rt_host_tensor_load(const char *path, struct rt_host_tensor *tensor, struct rt_error *error);

/* The size of a symbolic dimension, such as "batch". */
struct rt_dimension {
    const char *name;
    int size;
};

/* All may be zero. */
struct rt_model_options {
    /* A name that the model lacks is an error. A dimension that is not given is 1. */
    const struct rt_dimension *dimensions;
    size_t dimension_count;

    /* One for each of the model's inputs, which takes its shape from there. A scalar or a vector of
     * s64 also takes its values, as a constant, since it may say what shape another tensor has. */
    const struct rt_host_tensor *examples;
    size_t example_count;

    /* Is told of each thing that keeps the model from loading, and of each dimension that was made
     * 1. The load's own error holds only the first fault. */
    void (*report)(void *context, bool is_fault, const char *text);
    void *context;
};

/* An input or an output. Its array has the shape {1} where `shape` has rank 0. */
struct rt_port {
    const char *name;
    struct rt_shape shape;
    enum rt_dtype dtype;
    size_t
        position; /* among the model's inputs, of which those that became constants have no port */
};

struct rt_model {
    struct rt_cached_graph *graph; /* call it with arrays of exactly these shapes */
    struct rt_port *inputs, *outputs;
    size_t input_count, output_count;
};

/* Pushes nothing on the runtime, so no worker starts. */
struct rt_model *rt_model_load(struct rt_runtime *runtime, const char *path,
                               const struct rt_model_options *options, struct rt_error *error);

/* Calls that have returned still finish. Accepts NULL. */
void rt_model_destroy(struct rt_model *model);

/* An array for the port, which holds `values`. The caller releases it. */
struct rt_array *rt_port_array(struct rt_runtime *runtime, const struct rt_port *port,
                               const void *values, struct rt_error *error);

#endif
