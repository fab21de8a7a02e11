/* Operators. A constructor returns a plain value, to apply to arrays or to add to a graph. Its
 * arguments are checked then, along with the inputs; every error starts with the operator's name.
 *
 * Images are (batch, channel, height, width). Concat, cast and reorder take any element type, the
 * others f32. A negative axis counts from the last. In a window, a stride or dilation of 0 means 1.
 */
#ifndef RUNTIME_OPS_OPS_H
#define RUNTIME_OPS_OPS_H

#include "runtime/dnnl/kernel.h"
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
};

/* Inputs: an image, weights (outputs, channels / groups, height, width), and optionally a bias
 * (outputs). The window's size comes from the weights. */
struct rt_op rt_convolution(struct rt_window window, int groups);

/* Inputs: data (batch, ...), weights (outputs, the rest of the data's size), optionally a bias. */
struct rt_op rt_fully_connected(void);

/* Inputs: (..., m, k) and (..., k, n) of one rank. Leading dimensions of 1 are broadcast. */
struct rt_op rt_matmul(void);

/* Input: an image. A window size of 0 means the image's whole height or width. */
struct rt_op rt_pooling(enum rt_algorithm algorithm, struct rt_window window);

/* Inputs: data (batch, channel, ...), then each channel's scale, shift, mean and variance. */
struct rt_op rt_batch_norm(float epsilon);

struct rt_op rt_activation(enum rt_algorithm algorithm, float alpha, float beta);
struct rt_op rt_relu(void);
struct rt_op rt_softmax(int axis);

/* The median along the last axis, which becomes 1 long; of an even count, the lower one. */
struct rt_op rt_median(void);

/* Two inputs, which are broadcast against each other as in NumPy. */
struct rt_op rt_arithmetic(enum rt_algorithm algorithm);

/* 1 to RT_MAX_INPUTS inputs of one type, whose shapes differ only along `axis`. */
struct rt_op rt_concat(int axis);

/* Rounds to the nearest value, ties to even, and saturates. */
struct rt_op rt_cast(enum rt_dtype dtype);

/* The same values, stored in `layout`. */
struct rt_op rt_reorder(enum rt_layout layout);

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
