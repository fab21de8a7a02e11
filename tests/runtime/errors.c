/* A bad shape, type or size is refused before anything is pushed, in the operator's name. */
#include "tests/runtime/support.h"

#include <limits.h>

RUNTIME_SUITE(errors);

#define F32(...) blank(RT_SHAPE(__VA_ARGS__), RT_F32)
#define REFUSED(message, op, ...) must_fail(rt_apply(op, RT_INPUTS(__VA_ARGS__), &error), message)

static const struct rt_window dense;

Test(errors, convolution) {
    struct rt_op op = rt_convolution(dense, 1);
    struct rt_array *image = F32(1, 4, 5, 5);
    struct rt_array *weights = F32(6, 4, 3, 3);
    REFUSED("convolution: takes 2 to 3 inputs, not 1", op, image);
    REFUSED("convolution: an image needs 4 dimensions, not shape 4x5", op, F32(4, 5), weights);
    REFUSED("convolution: the weights need 4 dimensions, not shape 6x4", op, image, F32(6, 4));
    REFUSED("convolution: the bias must have shape 6, not 5", op, image, weights, F32(5));
    REFUSED("convolution: input 0 is u8; cast it to f32", op, blank(image->shape, RT_U8), weights);
    REFUSED("convolution: the image has 4 channels, but weights 6x4x3x3 with groups = 2 take 8",
            rt_convolution(dense, 2), image, weights);
    REFUSED("convolution: 6 outputs cannot be split into 4 groups", rt_convolution(dense, 4), image,
            weights);
    REFUSED("convolution: 6 outputs cannot be split into 0 groups", rt_convolution(dense, 0), image,
            weights);
    REFUSED("convolution: the window spans 7, but the padded width of shape 1x4x5x5 is 5",
            rt_convolution((struct rt_window){.dilation = {1, 3}}, 1), image, weights);
    REFUSED("convolution: a window's size, stride, dilation and padding cannot be negative",
            rt_convolution((struct rt_window){.stride = {-1, 1}}, 1), image, weights);
    REFUSED("convolution: a padding of 2147483647 overflows the image's size",
            rt_convolution((struct rt_window){.padding = {INT_MAX, 0}}, 1), image, weights);
    REFUSED("convolution: shape 1x6x60003x60003 overflows the limit of 2147483647 elements",
            rt_convolution((struct rt_window){.padding = {30000, 30000}}, 1), image, weights);
}

Test(errors, fully_connected_and_matmul) {
    REFUSED("fully_connected: data of shape 2x3x4 needs weights of shape Nx12, not 5x4",
            rt_fully_connected(), F32(2, 3, 4), F32(5, 4));
    REFUSED("fully_connected: the bias must have shape 5, not 1x5", rt_fully_connected(), F32(2, 4),
            F32(5, 4), F32(1, 5));
    REFUSED("matmul: shapes 2x3 and 4x2 are not (..., m, k) and (..., k, n) of one rank",
            rt_matmul(), F32(2, 3), F32(4, 2));
    REFUSED("matmul: shapes 2x1x1 and 3x1x1 are not (..., m, k) and (..., k, n) of one rank",
            rt_matmul(), F32(2, 1, 1), F32(3, 1, 1));
    REFUSED("matmul: shapes 3 and 3 are not (..., m, k) and (..., k, n) of one rank", rt_matmul(),
            F32(3), F32(3));
    REFUSED("matmul: shape 65536x65536 overflows the limit of 2147483647 elements", rt_matmul(),
            F32(65536, 1), F32(1, 65536));
}

Test(errors, pooling) {
    struct rt_array *image = F32(1, 1, 4, 4);
    REFUSED("pooling: algorithm 0 is not a kind of pooling", rt_pooling(RT_RELU, dense), image);
    REFUSED("pooling: an image needs 4 dimensions, not shape 4", rt_pooling(RT_POOL_MAX, dense),
            F32(4));
    REFUSED("pooling: the padding, 2, must be less than the window's size, 2",
            rt_pooling(RT_POOL_MAX, (struct rt_window){.size = {2, 2}, .padding = {0, 2}}), image);
    REFUSED("pooling: the dilation, 5, must be at most the image's size, 4",
            rt_pooling(RT_POOL_MAX,
                       (struct rt_window){.size = {2, 2}, .padding = {1, 0}, .dilation = {5, 1}}),
            image);
}

Test(errors, batch_norm_and_softmax) {
    struct rt_array *v = F32(3);
    REFUSED("batch_norm: the mean must have shape 3, not 4", rt_batch_norm(0), F32(2, 3), v, v,
            F32(4), v);
    REFUSED("batch_norm: the data needs a batch and a channel dimension, not shape 3",
            rt_batch_norm(0), v, v, v, v, v);
    REFUSED("batch_norm: epsilon must be 0 or more, not -1", rt_batch_norm(-1), F32(2, 3), v, v, v,
            v);
    REFUSED("softmax: shape 3 has no axis 1", rt_softmax(1), v);
    REFUSED("softmax: shape 3 has no axis -2", rt_softmax(-2), v);
}

Test(errors, activation_and_arithmetic) {
    struct rt_array *v = F32(3);
    REFUSED("activation: takes 1 input, not 2", rt_relu(), v, v);
    REFUSED("activation: algorithm 11 is not an activation", rt_activation(RT_ADD, 0, 0), v);
    REFUSED("activation: cannot clip to the empty range from 2 to 1", rt_activation(RT_CLIP, 2, 1),
            v);
    REFUSED("arithmetic: algorithm 0 is not arithmetic", rt_arithmetic(RT_RELU), v, v);
    REFUSED("arithmetic: shapes 3x2 and 3 cannot be broadcast together", rt_arithmetic(RT_ADD),
            F32(3, 2), v);
    REFUSED("arithmetic: shape 65536x65536 overflows the limit of 2147483647 elements",
            rt_arithmetic(RT_ADD), F32(65536, 1), F32(65536));
}

Test(errors, concat_cast_and_reorder) {
    struct rt_array *v = F32(3);
    REFUSED("concat: shapes 2x3 and 3x3 differ outside axis 1", rt_concat(-1), F32(2, 3),
            F32(3, 3));
    REFUSED("concat: shapes 2x3 and 3 differ outside axis 1", rt_concat(1), F32(2, 3), v);
    REFUSED("concat: input 1 is s8; cast it to f32, like input 0", rt_concat(0), v,
            blank(v->shape, RT_S8));
    REFUSED("concat: axis 0 overflows the limit of 2147483647 elements", rt_concat(0), F32(INT_MAX),
            v);
    REFUSED("concat: takes 1 to 8 inputs, not 9", rt_concat(0), v, v, v, v, v, v, v, v, v);
    REFUSED("cast: 7 is not an element type", rt_cast((enum rt_dtype)7), v);
    REFUSED("reorder: shape 3 can only be plain; other layouts need 4 dimensions",
            rt_reorder(RT_NHWC), v);
}

Test(errors, the_output_must_fit) {
    struct rt_array *image = F32(1, 3, 2, 2);
    must_fail(rt_apply_into(F32(12), rt_relu(), RT_INPUTS(image), &error),
              "activation: the output must be 1x3x2x2 of f32, not 12 of f32");
    must_fail(rt_apply_into(image, rt_cast(RT_S8), RT_INPUTS(image), &error),
              "cast: the output must be 1x3x2x2 of s8, not 1x3x2x2 of f32");
    must_fail(rt_apply_into(image, rt_reorder(RT_NCHW8C), RT_INPUTS(image), &error),
              "reorder: the padded layout needs 128 bytes, but the output has 48");
    must_fail(rt_apply_into(NULL, rt_relu(), RT_INPUTS(image), &error),
              "activation: the output is NULL");
}

Test(errors, arrays_must_exist_and_share_a_runtime) {
    struct rt_runtime *other = rt_runtime_create(RT_NAIVE);
    struct rt_array *stranger =
        rt_array_create(other, "x", &(struct rt_tensor){.shape = RT_SHAPE(3)}, NULL, &error);
    REFUSED("arithmetic: input 1 belongs to another runtime", rt_arithmetic(RT_ADD), F32(3),
            stranger);
    must_fail(rt_apply_into(stranger, rt_relu(), RT_INPUTS(F32(3)), &error),
              "activation: the output belongs to another runtime");
    REFUSED("activation: input 0 is NULL", rt_relu(), NULL);
    REFUSED("an operator is empty; make it with a function such as rt_relu", (struct rt_op){0},
            F32(3));
    rt_array_release(stranger);
    rt_runtime_destroy(other);
}
