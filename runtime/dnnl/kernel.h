/* The runtime's whole view of oneDNN: describe a kernel, then run it on some buffers.
 *
 * Callers name every layout themselves, so nothing outside this folder depends on the CPU or on the
 * version of oneDNN. Kernels run in the calling thread, which may be any.
 */
#ifndef RUNTIME_DNNL_KERNEL_H
#define RUNTIME_DNNL_KERNEL_H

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
};

/* The signature of a primitive. Its first rt_kernel_size bytes are compared with memcmp, so unused
 * members are zero, except for the inputs past `input_count`. */
struct rt_kernel {
    enum rt_kernel_kind kind;
    int input_count, post_op_count;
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

/* Equal keys promise equal weights. A primitive serves one `owner` and `offset`, and packs again
 * when `version` changes. All zero for a kernel without weights. */
struct rt_weights_key {
    uint64_t owner, offset, version;
};

/* Whether a binary kernel can run in its layouts. If any is blocked, the output must be free of
 * padding, and each input must have the output's shape and layout, or be one plain number. */
bool rt_binary_layouts_suit(const struct rt_kernel *kernel);

/* Runs the kernel. `output` overlaps no input. */
bool rt_kernel_run(const struct rt_kernel *kernel, const struct rt_weights_key *weights,
                   const void *const inputs[], void *output, struct rt_error *error);

/* Copies between two tensors of one shape, converting the layout and the element type. */
bool rt_kernel_reorder(const struct rt_tensor *from, const void *source, const struct rt_tensor *to,
                       void *destination, struct rt_error *error);

/* The layout that oneDNN gives a concat's output when left to choose, or plain if the runtime has
 * no name for it. The choice follows from the inputs' layouts, not from the CPU. */
enum rt_layout rt_kernel_concat_choice(const struct rt_kernel *kernel);

#endif
