/* What a block of numbers looks like: its shape, its element type and its order in memory. These
 * are plain values without padding, so memcmp compares them. */
#ifndef RUNTIME_BASE_TENSOR_H
#define RUNTIME_BASE_TENSOR_H

#include "runtime/base/error.h"

#include <stdint.h>

enum { RT_MAX_RANK = 5 };

/* Many oneDNN kernels index with int. Padding counts towards this limit. */
#define RT_MAX_ELEMENTS INT32_MAX

/* Dimensions past `rank` are zero. */
struct rt_shape {
    int rank;
    int dims[RT_MAX_RANK];
};

#define RT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RT_SHAPE(...) ((struct rt_shape){RT_COUNT(((int[]){__VA_ARGS__})), {__VA_ARGS__}})

/* A bool is a byte that holds 0 or 1. */
enum rt_dtype { RT_F32, RT_S32, RT_S8, RT_U8, RT_S64, RT_BOOL };

/* oneDNN lacks the others, so they are always plain. */
static inline bool rt_dnnl_has_dtype(enum rt_dtype dtype) {
    return dtype <= RT_U8;
}

/* Plain is row-major, for any rank. The others order a (batch, channel, height, width) shape; the
 * blocked ones pad the channels with zeros to a whole number of blocks. */
enum rt_layout { RT_PLAIN, RT_NHWC, RT_NCHW8C, RT_NCHW16C };

struct rt_tensor {
    struct rt_shape shape;
    enum rt_dtype dtype;
    enum rt_layout layout;
};

/* Accepts a tensor that the runtime can store. The functions below expect such a one. */
bool rt_tensor_check(const struct rt_tensor *tensor, struct rt_error *error);

bool rt_shape_equal(const struct rt_shape *a, const struct rt_shape *b);
size_t rt_shape_elements(const struct rt_shape *shape);
size_t rt_dtype_size(enum rt_dtype dtype);
const char *rt_dtype_name(enum rt_dtype dtype);

/* The multiple to which the layout pads the channels. */
size_t rt_channel_block(enum rt_layout layout);

/* The bytes that the tensor occupies, padding included. */
size_t rt_tensor_bytes(const struct rt_tensor *tensor);

/* `layout`, or plain if `layout` would pad `shape` and so outgrow a buffer sized from the shape. */
enum rt_layout rt_layout_unless_padded(enum rt_layout layout, const struct rt_shape *shape);

/* A shape as in "1x16x8x8", for messages. The text lasts until the end of the enclosing block. */
enum { RT_SHAPE_TEXT_SIZE = RT_MAX_RANK * 12 + 1 };
const char *rt_shape_format(const struct rt_shape *shape, char text[RT_SHAPE_TEXT_SIZE]);
#define RT_SHAPE_TEXT(shape) rt_shape_format(shape, (char[RT_SHAPE_TEXT_SIZE]){0})

#endif
