/* Operators. A constructor returns a plain value, to apply to arrays or to add to a graph. Its
 * arguments are checked then, along with the inputs; every error starts with the operator's name.
 *
 * Images are (batch, channel, height, width). Those before concat take f32. A negative axis counts
 * from the last. In a window, a stride or dilation of 0 means 1.
 */
#ifndef RUNTIME_OPS_OPS_H
#define RUNTIME_OPS_OPS_H

#include "runtime/dnnl/kernel.h"
#include "runtime/loops/loops.h"
#include "runtime/ndarray/array.h"

struct rt_op {
    const struct rt_operator *type;
    struct rt_params params;
    enum rt_dtype dtype;   /* of a cast's output */
    enum rt_layout layout; /* that the output needs room for */

    /* What an operator keeps between calls, if anything, and a variable that each call reads so
     * that the state can be deleted through the engine. */
    void *state;
    struct rt_var *state_var;

    /* Optional: what errors and racebench's reports call this use of it, and its output. Both must
     * outlive the runtime. */
    const char *name, *output_name;

    union {
        struct rt_epilogue {
            bool adds, activates;
            struct rt_function activation;
        } epilogue;
        struct rt_view {
            struct rt_walk walk;
            struct rt_shape shape;
        } view;
        struct rt_mapping {
            enum rt_formula formula;
            unsigned axes; /* of a reduction: a bit each */
        } mapping;
    };
};

/* Inputs: an image, weights (outputs, channels / groups, height, width), and optionally a bias
 * (outputs). The window's size comes from the weights. */
struct rt_op rt_convolution(struct rt_window window, int groups);

/* Inputs: data (batch, ...), weights (outputs, the rest of the data's size), optionally a bias. */
struct rt_op rt_fully_connected(void);

/* Inputs: data (..., k), weights (outputs, k), optionally a bias. The output is (..., outputs). */
struct rt_op rt_dense(void);

/* Each of those three layers can go on, in the same kernel, to add a fourth input that has its
 * output's shape, and then to apply an activation. */
struct rt_op rt_then_add(struct rt_op layer);
struct rt_op rt_then_activate(struct rt_op layer, struct rt_function activation);

/* Inputs: (..., m, k) and (..., k, n) of one rank. Leading dimensions of 1 are broadcast. */
struct rt_op rt_matmul(void);

/* Input: an image. A window size of 0 means the image's whole height or width. */
struct rt_op rt_pooling(enum rt_algorithm algorithm, struct rt_window window);

/* Inputs: data (batch, channel, ...), then each channel's scale, shift, mean and variance. */
struct rt_op rt_batch_norm(float epsilon);

/* Inputs: data (..., k), then a scale and a shift (k). It normalizes along the last axis. */
struct rt_op rt_layer_norm(float epsilon);

struct rt_op rt_activation(enum rt_algorithm algorithm, float alpha, float beta);
struct rt_op rt_relu(void);
struct rt_op rt_softmax(int axis);

/* The median along the last axis, which becomes 1 long; of an even count, the lower one. */
struct rt_op rt_median(void);

/* Two inputs, which are broadcast against each other as in NumPy. */
struct rt_op rt_arithmetic(enum rt_algorithm algorithm);

/* 1 to RT_MAX_INPUTS inputs of one type, whose shapes differ only along `axis`. */
struct rt_op rt_concat(int axis);

/* Rounds to the nearest value, ties to even, and saturates. It and rt_reorder take neither s64
 * nor bool. */
struct rt_op rt_cast(enum rt_dtype dtype);

/* The same values, stored in `layout`. */
struct rt_op rt_reorder(enum rt_layout layout);

/* A copy of the elements that the walk visits, under a shape that has as many. That is a reshape, a
 * transposition, a slice or a broadcast, or several at once. */
struct rt_op rt_view(struct rt_walk walk, struct rt_shape shape);

/* Inputs: data, and integers that pick slices of it along `axis`, whose place their shape takes. */
struct rt_op rt_gather(int axis);

/* A formula of each element, as rt_loop_map describes. It is slower than the operators on f32. */
struct rt_op rt_map(enum rt_formula formula, enum rt_dtype output);

/* The sum, product, maximum or minimum along the axes whose bits are set, which become 1 long. */
struct rt_op rt_reduce(enum rt_formula formula, unsigned axes);

/* Expands to the `inputs, count` of the functions below. */
#define RT_INPUTS(...)                                                                             \
    (const struct rt_array *[]){__VA_ARGS__},                                                      \
        sizeof((const struct rt_array *[]){__VA_ARGS__}) / sizeof(const struct rt_array *)

/* Checks the inputs, pushes the operator, and returns its future output for the caller to release.
 * A failure while it runs surfaces when that output, or one computed from it, is read. */
struct rt_array *rt_apply(struct rt_op op, const struct rt_array *const inputs[], size_t count,
                          struct rt_error *error);

/* The same into an existing array, which may be a view and may overlap the inputs. */
bool rt_apply_into(const struct rt_array *output, struct rt_op op,
                   const struct rt_array *const inputs[], size_t count, struct rt_error *error);

#endif
