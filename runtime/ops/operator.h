/* How an operator is written, and what operators share. */
#ifndef RUNTIME_OPS_OPERATOR_H
#define RUNTIME_OPS_OPERATOR_H

#include "runtime/ops/ops.h"

/* One application of an operator. The arrays are copies that hold no reference. */
struct rt_call {
    struct rt_op op;
    struct rt_array output;
    size_t count;
    struct rt_array inputs[RT_MAX_INPUTS];
};

/* The callers of these functions put the operator's name before any error. */
struct rt_operator {
    const char *name;
    size_t min_inputs, max_inputs;
    bool pointwise; /* computes `params.function` of each element, so it can be fused */
    bool has_epilogue;
    bool (*infer_shape)(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                        struct rt_shape *output, struct rt_error *error);
    bool (*infer_type)(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                       enum rt_dtype *output, struct rt_error *error);
    /* Runs inside an operation that holds the arrays' variables, after both inferences passed. */
    bool (*forward)(const struct rt_call *call, struct rt_error *error);
    /* What rt_forward_loop runs: a kernel of our own, on plain data, in an opaque region. */
    bool (*loop)(const struct rt_op *op, const struct rt_operand inputs[], size_t count,
                 const struct rt_operand *output, struct rt_error *error);
};

/* The operator's checks and inferences, with its name on any error. */
bool rt_op_check_arity(const struct rt_op *op, size_t count, struct rt_error *error);
bool rt_op_infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                       struct rt_shape *output, struct rt_error *error);
bool rt_op_infer_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                      enum rt_dtype *output, struct rt_error *error);

/* Checks that each input exists and belongs to `runtime`. */
bool rt_check_inputs(const struct rt_array *const inputs[], size_t count,
                     const struct rt_runtime *runtime, struct rt_error *error);

/* Pushes a call that has passed all of those. */
void rt_call_push(const struct rt_call *call);

/* Starts a kernel from the call: the inputs in their present layouts, and a plain output. */
void rt_kernel_init(struct rt_kernel *kernel, enum rt_kernel_kind kind, const struct rt_call *call);

/* Gives the output the first input's layout, or makes both plain if that layout is padded. */
void rt_kernel_keep_layout(struct rt_kernel *kernel);

/* Asks for the inputs from `first` on in the plain layout. */
void rt_kernel_want_plain(struct rt_kernel *kernel, int first);

/* Brings the call's inputs into the kernel's layouts, runs it, and stores the output. */
bool rt_launch(const struct rt_kernel *kernel, const struct rt_call *call, struct rt_error *error);

/* The whole forward pass of an operator that has a `loop`. */
bool rt_forward_loop(const struct rt_call *call, struct rt_error *error);

/* For a layer that can have an epilogue: checks its inputs past the weights; and, once the output's
 * layout is chosen, adds it to the kernel. */
bool rt_check_epilogue(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                       const struct rt_shape *output, struct rt_error *error);
void rt_kernel_add_epilogue(struct rt_kernel *kernel, const struct rt_op *op);

/* The input that an epilogue adds, which may lie in the output's own storage. */
enum { RT_ADDEND_INPUT = 3 };
static inline bool rt_op_adds(const struct rt_op *op) {
    return op->type->has_epilogue && op->epilogue.adds;
}

/* Identifies the present contents of an array that the calling operation reads. */
void rt_weights_key_of(const struct rt_array *weights, struct rt_weights_key *key);

/* Sets the ranks and layouts of a binary kernel, whose inputs broadcast to its output's shape. */
void rt_kernel_broadcast(struct rt_kernel *kernel);

/* The layout of a concat's output, which must fit a buffer that was sized from its shape. */
enum rt_layout rt_concat_layout(const struct rt_kernel *kernel);

/* Inferences that several operators share. */
bool rt_infer_f32(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                  enum rt_dtype *output, struct rt_error *error);
bool rt_infer_same_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                        enum rt_dtype *output, struct rt_error *error);
bool rt_infer_chosen_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                          enum rt_dtype *output, struct rt_error *error); /* op->dtype */
bool rt_infer_same_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                         struct rt_shape *output, struct rt_error *error);

/* Checks that `shape` is one value for each of `length` channels. `role` names it in the error. */
bool rt_check_vector(const struct rt_shape *shape, int length, const char *role,
                     struct rt_error *error);

/* Widens `shape` to what it and `other` broadcast to, as in NumPy. */
bool rt_broadcast_shape(struct rt_shape *shape, const struct rt_shape *other,
                        struct rt_error *error);

/* Widens a dimension of 1 to `other`. False if the two differ and neither is 1. */
bool rt_broadcast_dim(int *dim, int other);

/* The axis counted from the first. rt_check_axis fails unless that lies within the shape. */
int rt_resolve_axis(int axis, const struct rt_shape *shape);
bool rt_check_axis(int axis, const struct rt_shape *shape, struct rt_error *error);

/* Fills in the default stride and dilation. */
struct rt_window rt_window_with_defaults(struct rt_window window);

/* The shape of `image` after the window has slid over it. */
bool rt_window_slide(const struct rt_window *window, const struct rt_shape *image,
                     struct rt_shape *output, struct rt_error *error);

#endif
