/* How a model becomes a graph.
 *
 * Each node in turn is *lowered* to the runtime's operators. Their results are *values*, whose
 * shapes are all known. An operator on constants runs at once, and so its value is a constant too.
 * Where a value can be merged with the one before it, a new value is made and the old one is left
 * unused. Only what the outputs need goes into the graph.
 *
 * A function here that cannot do its job does not return: rt_refuse reports the fault and goes on
 * with the next node. So all memory belongs to the import. */
#ifndef RUNTIME_ONNX_IMPORT_H
#define RUNTIME_ONNX_IMPORT_H

#include "runtime/onnx/file.h"
#include "runtime/ops/operator.h"

#include <setjmp.h>

/* A constant if it has `data`, else an operator's result if `op.type` is set, else an input. Only a
 * constant can be empty. */
struct rt_value {
    struct rt_shape shape;
    enum rt_dtype dtype;
    const void *data;
    struct rt_op op;
    size_t input_count;
    struct rt_value *inputs[RT_MAX_INPUTS];

    const char *node_name, *name; /* in the model; either may be NULL */
    size_t readers;               /* the model's nodes and outputs that read it */
    bool is_needed;               /* these two are of the graph */
    rt_node node;
};

enum { RT_MAX_NODE_OUTPUTS = 1024 };

struct rt_import {
    const char *path;
    const struct rt_model_options *options;
    int64_t opset;
    struct rt_runtime *folder; /* a naive runtime, on which constants are computed */
    size_t constant_bytes;

    struct rt_value **values; /* each after its inputs */
    size_t value_count;
    void **owned;
    size_t owned_count;
    void *names;             /* a tree of tsearch */
    struct rt_value **ports; /* the inputs, and then the outputs */
    size_t input_count, output_count;

    size_t fault_count;
    struct rt_error first_fault;
    const char *subject; /* what a fault would be in */
    jmp_buf give_up;

    /* The node in hand. An input that it leaves out is NULL. */
    const Onnx__NodeProto *node;
    const char *node_name;
    int variant; /* from its rt_lowering */
    struct rt_value **inputs;
    struct rt_value *later_outputs[RT_MAX_NODE_OUTPUTS];
};

/* ---- import.c ---- */

/* The caller has set `path`, `options` and `folder`. Returns false if there was a fault. */
bool rt_import_model(struct rt_import *im, const Onnx__ModelProto *model);
void rt_import_clear(struct rt_import *im);

__attribute__((noreturn, format(printf, 2, 3))) void rt_refuse(struct rt_import *im,
                                                               const char *format, ...);
#define rt_require(im, condition, ...) ((condition) ? (void)0 : rt_refuse(im, __VA_ARGS__))

/* The list, or a larger copy of it, with room for one pointer after the first `count`. */
void *rt_with_room(void *pointers, size_t count);

/* Frees the memory when the import ends. Returns it. */
void *rt_own(struct rt_import *im, void *memory);

/* ---- node.c: the node in hand ---- */

struct rt_integers {
    size_t count;
    int64_t *at; /* NULL if the node has none */
};

/* The first must be there, and the second is NULL if it is not. */
struct rt_value *rt_input(struct rt_import *im, size_t index);
struct rt_value *rt_optional_input(struct rt_import *im, size_t index);

/* NULL if the node has none of that name. */
const Onnx__AttributeProto *rt_attribute(struct rt_import *im, const char *name);
int64_t rt_integer(struct rt_import *im, const char *name, int64_t otherwise);
float rt_float(struct rt_import *im, const char *name, float otherwise);
const char *rt_text(struct rt_import *im, const char *name, const char *otherwise);

/* The attribute of older opsets, or else the constant input that has taken its place. */
#define RT_NO_INPUT SIZE_MAX
struct rt_integers rt_integers(struct rt_import *im, const char *name, size_t input);

/* The axis counted from the first, which must be below `rank`. */
int rt_axis(struct rt_import *im, int64_t axis, int rank);
/* An index, which counts from the end if it is negative, moved into that range. */
int64_t rt_clamped(int64_t index, int64_t length, int64_t lowest, int64_t highest);
/* A bit for each, of which none may be listed twice. */
unsigned rt_axes(struct rt_import *im, struct rt_integers axes, int rank);
struct rt_shape rt_shape_from(struct rt_import *im, struct rt_integers dims);

/* ---- value.c ---- */

struct rt_value *rt_new_value(struct rt_import *im, struct rt_shape shape, enum rt_dtype dtype);
struct rt_value *rt_constant(struct rt_import *im, const Onnx__TensorProto *proto);
/* Its data is zeroed, and the caller fills it through *data. */
struct rt_value *rt_new_constant(struct rt_import *im, struct rt_shape shape, enum rt_dtype dtype,
                                 void **data);
struct rt_value *rt_scalar(struct rt_import *im, float number);
struct rt_value *rt_integer_vector(struct rt_import *im, struct rt_integers integers);

/* Whether it is a constant of one element that is about that number. */
bool rt_is_number(const struct rt_value *value, double number);
bool rt_is_result_of(const struct rt_value *value, struct rt_op example);

/* The shape of its array, which has at least one dimension. */
struct rt_shape rt_stored_shape(struct rt_shape shape);

/* The result has rank 0 if all the inputs do. */
struct rt_value *rt_emit(struct rt_import *im, struct rt_op op, struct rt_value *const inputs[],
                         size_t count);
#define RT_EMIT(im, op, ...)                                                                       \
    rt_emit(im, op, (struct rt_value *[]){__VA_ARGS__},                                            \
            sizeof((struct rt_value *[]){__VA_ARGS__}) / sizeof(struct rt_value *))

/* ---- view.c: several of these in a row cost one copy ---- */

struct rt_value *rt_reshaped(struct rt_import *im, struct rt_value *value, struct rt_shape shape);
struct rt_value *rt_transposed(struct rt_import *im, struct rt_value *value, const int order[]);
struct rt_value *rt_sliced(struct rt_import *im, struct rt_value *value, int axis, int start,
                           int count, int step);
struct rt_value *rt_expanded(struct rt_import *im, struct rt_value *value, struct rt_shape shape);
struct rt_value *rt_joined(struct rt_import *im, int axis, struct rt_value *const values[],
                           size_t count);

/* ---- merge.c: each merges the operator with what comes before it, where it can ---- */

struct rt_value *rt_activated(struct rt_import *im, struct rt_value *value,
                              struct rt_function function);
/* For any type. */
struct rt_value *rt_combined(struct rt_import *im, enum rt_algorithm algorithm,
                             struct rt_value *left, struct rt_value *right);

/* Whether a scale and a shift of each channel would be merged into what computes the value. */
bool rt_absorbs_channel_scale(const struct rt_value *value);

/* ---- The lowerings ---- */

struct rt_lowering {
    const char *op_type;
    /* Returns the first output, and leaves any others in `later_outputs`, from index 1. */
    struct rt_value *(*lower)(struct rt_import *im);
    const char *attributes; /* those that it knows, with a space between any two; or NULL */
    int variant;            /* tells apart the operators that share a function */
};

/* Each list ends with a NULL op_type. */
extern const struct rt_lowering rt_pointwise_lowerings[], rt_shape_lowerings[],
    rt_slice_lowerings[], rt_window_lowerings[], rt_matrix_lowerings[], rt_reduction_lowerings[];

/* What lowerings of several files share. */
struct rt_value *rt_padded(struct rt_import *im, struct rt_value *value, int axis, int before,
                           int after, struct rt_value *filling);
/* A matrix whose columns begin at `axis`; and the value without those axes. */
struct rt_value *rt_flattened(struct rt_import *im, struct rt_value *value, int axis);
struct rt_value *rt_squeezed(struct rt_import *im, struct rt_value *value, unsigned axes);

#endif
