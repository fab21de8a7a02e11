/* What a kernel computes, and on which tensors. Everything else in this folder builds on it. */
#ifndef RUNTIME_DNNL_SIGNATURE_H
#define RUNTIME_DNNL_SIGNATURE_H

#include "runtime/base/tensor.h"

enum { RT_MAX_INPUTS = 8, RT_MAX_POST_OPS = 8 };

enum rt_algorithm {
    /* Activations of x, with parameters alpha and beta. */
    RT_RELU,    /* x if positive, else alpha * x */
    RT_ELU,     /* x if positive, else alpha * (exp(x) - 1) */
    RT_CLIP,    /* x, kept between alpha and beta */
    RT_LINEAR,  /* alpha * x + beta */
    RT_GELU,    /* x * (1 + erf(x / sqrt(2))) / 2 */
    RT_SIGMOID, /* 1 / (1 + exp(-x)) */
    RT_TANH,
    RT_EXP,
    RT_ABS,
    RT_SQUARE,
    RT_SQRT,
    /* Arithmetic on two operands. */
    RT_ADD,
    RT_SUBTRACT,
    RT_MULTIPLY,
    RT_DIVIDE,
    RT_MAXIMUM,
    RT_MINIMUM,
    /* Pooling. */
    RT_POOL_MAX,
    RT_POOL_AVERAGE,        /* of the values inside the image */
    RT_POOL_AVERAGE_PADDED, /* counting the padding as zeros */
};

static inline bool rt_is_activation(enum rt_algorithm algorithm) {
    return (unsigned)algorithm <= RT_SQRT;
}

static inline bool rt_is_arithmetic(enum rt_algorithm algorithm) {
    return algorithm >= RT_ADD && algorithm <= RT_MINIMUM;
}

struct rt_function {
    enum rt_algorithm algorithm;
    float alpha, beta;
};

/* A window that slides over an image; each pair is (height, width). Padding goes on both sides.
 * Dilation is the distance between the window's taps, so 1 is dense. */
struct rt_window {
    int size[2], stride[2], padding[2], dilation[2];
    int extra_padding[2]; /* below and on the right; it may be negative, down to none at all */
};

/* Each kind of kernel reads the members that it needs. The others are zero. */
struct rt_params {
    struct rt_function function;
    struct rt_window window;
    int groups;
    int axis;
    float epsilon;
};

enum rt_kernel_kind {
    RT_KERNEL_REORDER,       /* source */
    RT_KERNEL_CONVOLUTION,   /* source, plain weights, optional bias */
    RT_KERNEL_INNER_PRODUCT, /* source, plain weights, optional bias */
    RT_KERNEL_MATMUL,        /* left, right */
    RT_KERNEL_POOLING,       /* source */
    RT_KERNEL_BATCH_NORM,    /* source, scale, shift, mean, variance */
    RT_KERNEL_ELTWISE,       /* source */
    RT_KERNEL_SOFTMAX,       /* source */
    RT_KERNEL_BINARY,        /* left, right, and an operand for each arithmetic post-op */
    RT_KERNEL_CONCAT,        /* sources */
    RT_KERNEL_LAYER_NORM,    /* source, scale, shift */
    RT_KERNEL_LOOP,          /* no primitive, but one of runtime/loops/ */
};

/* The signature of a primitive. Its first rt_kernel_size bytes are compared with memcmp, so unused
 * members are zero, except for the inputs past `input_count`. */
struct rt_kernel {
    enum rt_kernel_kind kind;
    int input_count, post_op_count;
    int accumulates; /* 1: before the post-ops, it adds what the output holds already */
    int helpers;     /* OpenMP threads besides the caller */
    struct rt_params params;
    struct rt_tensor output;
    struct rt_function post_ops[RT_MAX_POST_OPS];
    struct rt_tensor inputs[RT_MAX_INPUTS];
};

static inline size_t rt_kernel_size(const struct rt_kernel *kernel) {
    return offsetof(struct rt_kernel, inputs) +
           (size_t)kernel->input_count * sizeof(struct rt_tensor);
}

/* Convolutions and inner products pack their weights, input 1, into the order that suits the CPU,
 * and keep the packed copy. */
enum { RT_WEIGHTS_INPUT = 1 };

static inline bool rt_kernel_packs_weights(const struct rt_kernel *kernel) {
    return kernel->kind == RT_KERNEL_CONVOLUTION || kernel->kind == RT_KERNEL_INNER_PRODUCT;
}

static inline bool rt_kernel_packs_input(const struct rt_kernel *kernel, int input) {
    return input == RT_WEIGHTS_INPUT && rt_kernel_packs_weights(kernel);
}

/* Equal keys promise equal weights. A primitive serves one `owner` and `offset`, and packs again
 * when `version` changes. All zero for a kernel without weights. */
struct rt_weights_key {
    uint64_t owner, offset, version;
};

/* Whether a binary kernel can run in its layouts. If any is blocked, the output must be free of
 * padding, and each input must have the output's shape and layout, or be one plain number. */
static inline bool rt_binary_layouts_suit(const struct rt_kernel *kernel) {
    const struct rt_tensor *output = &kernel->output;
    bool blocked = rt_channel_block(output->layout) > 1;
    for (int i = 0; i < kernel->input_count; i++) {
        const struct rt_tensor *input = &kernel->inputs[i];
        bool in_order =
            input->layout == output->layout && rt_shape_equal(&input->shape, &output->shape);
        bool one_number = input->layout == RT_PLAIN && rt_shape_elements(&input->shape) == 1;
        if ((blocked || rt_channel_block(input->layout) > 1) && !in_order && !one_number)
            return false;
    }
    return rt_layout_unless_padded(output->layout, &output->shape) == output->layout;
}

#endif
