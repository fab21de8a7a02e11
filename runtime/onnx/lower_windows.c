/* Operators that slide a window over an image. A sequence is taken for an image one pixel high. */
#include "runtime/onnx/import.h"

#include <string.h>

static struct rt_value *as_image(struct rt_import *im, struct rt_value *value) {
    const int *dims = value->shape.dims;
    rt_require(im, value->shape.rank == 3 || value->shape.rank == 4,
               "a window of %d dimensions is not supported, only one of 1 or 2",
               value->shape.rank - 2);
    return value->shape.rank == 4 ? value
                                  : rt_reshaped(im, value, RT_SHAPE(dims[0], dims[1], 1, dims[2]));
}

static struct rt_value *like_input(struct rt_import *im, struct rt_value *image) {
    return rt_input(im, 0)->shape.rank == 3 ? rt_squeezed(im, image, 1U << 2) : image;
}

/* Fills in the pair from part number `part` of the attribute, which has `parts`. */
static void read_pair(struct rt_import *im, const char *name, size_t part, size_t parts, int least,
                      int pair[2]) {
    struct rt_integers list = rt_integers(im, name, RT_NO_INPUT);
    size_t count = (size_t)rt_input(im, 0)->shape.rank - 2;
    rt_require(im, !list.at || list.count == parts * count, "%s needs %zu numbers", name,
               parts * count);
    pair[0] = pair[1] = least;
    for (size_t i = 0; list.at && i < count; i++) {
        int64_t number = list.at[part * count + i];
        rt_require(im, number >= least && number <= INT16_MAX, "%s must be from %d to %d", name,
                   least, INT16_MAX);
        pair[2 - count + i] = (int)number;
    }
}

static int span_of(const struct rt_window *window, int axis) {
    return (window->size[axis] - 1) * window->dilation[axis] + 1;
}

/* All but its size, which `window` has. */
static void read_window(struct rt_import *im, const struct rt_shape *image,
                        struct rt_window *window) {
    int end[2];
    read_pair(im, "strides", 0, 1, 1, window->stride);
    read_pair(im, "dilations", 0, 1, 1, window->dilation);
    read_pair(im, "pads", 0, 2, 0, window->padding);
    read_pair(im, "pads", 1, 2, 0, end);
    const char *mode = rt_text(im, "auto_pad", "NOTSET");
    bool is_upper = strcmp(mode, "SAME_UPPER") == 0, is_lower = strcmp(mode, "SAME_LOWER") == 0;
    rt_require(im,
               is_upper || is_lower || strcmp(mode, "NOTSET") == 0 || strcmp(mode, "VALID") == 0,
               "the auto_pad %s is not supported", mode);
    for (int axis = 0; axis < 2; axis++) {
        rt_require(im, window->size[axis] <= INT16_MAX, "a window may be at most %d wide",
                   INT16_MAX);
        int missing =
            span_of(window, axis) - 1 - (image->dims[2 + axis] - 1) % window->stride[axis];
        if ((is_upper || is_lower) && missing > 0) {
            window->padding[axis] = (missing + is_lower) / 2;
            end[axis] = missing - window->padding[axis];
        }
        window->extra_padding[axis] = end[axis] - window->padding[axis];
    }
}

static struct rt_value *convolution(struct rt_import *im) {
    struct rt_value *image = as_image(im, rt_input(im, 0)),
                    *weights = as_image(im, rt_input(im, 1));
    struct rt_window window = {.size = {weights->shape.dims[2], weights->shape.dims[3]}};
    read_window(im, &image->shape, &window);
    int64_t groups = rt_integer(im, "group", 1);
    struct rt_value *bias =
        rt_optional_input(im, 2)
            ?: rt_expanded(im, rt_scalar(im, 0), RT_SHAPE(weights->shape.dims[0]));
    return like_input(im,
                      RT_EMIT(im, rt_convolution(window, groups == (int)groups ? (int)groups : 0),
                              image, weights, bias));
}

/* The padding that ceil_mode adds for one more window, which must begin before the image ends. */
static int overhang_of(const struct rt_window *window, const struct rt_shape *image, int axis) {
    int64_t start_room = (int64_t)image->dims[2 + axis] + window->padding[axis];
    int64_t room =
        start_room + window->padding[axis] + window->extra_padding[axis] - span_of(window, axis);
    int64_t overhang =
        room > 0 ? (window->stride[axis] - room % window->stride[axis]) % window->stride[axis] : 0;
    return room + overhang < start_room ? (int)overhang : 0;
}

static struct rt_value *pool(struct rt_import *im) {
    struct rt_value *image = as_image(im, rt_input(im, 0));
    struct rt_window window = {0};
    rt_require(im, rt_attribute(im, "kernel_shape"), "it has no kernel_shape");
    read_pair(im, "kernel_shape", 0, 1, 1, window.size);
    read_window(im, &image->shape, &window);
    enum rt_algorithm algorithm = (enum rt_algorithm)im->variant;
    bool counts_padding = rt_integer(im, "count_include_pad", 0),
         rounds_up = rt_integer(im, "ceil_mode", 0);
    for (int axis = 0; axis < 2 && rounds_up; axis++) {
        int overhang = overhang_of(&window, &image->shape, axis);
        /* The padding counts and the overhang does not, so the padding becomes part of the image.
         */
        if (counts_padding) {
            image = rt_padded(im, image, 2 + axis, window.padding[axis],
                              window.padding[axis] + window.extra_padding[axis], rt_scalar(im, 0));
            window.padding[axis] = window.extra_padding[axis] = 0;
        }
        window.extra_padding[axis] += overhang;
    }
    if (counts_padding && !rounds_up)
        algorithm = RT_POOL_AVERAGE_PADDED;
    return like_input(im, RT_EMIT(im, rt_pooling(algorithm, window), image));
}

/* The channels become the rows of an image, so that a pooling sums the squares of neighbours. */
static struct rt_value *local_response_norm(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    int64_t size = rt_integer(im, "size", 0);
    rt_require(im, x->shape.rank >= 2 && rt_shape_elements(&x->shape) > 0,
               "its input needs channels");
    rt_require(im, size >= 1 && size <= INT16_MAX, "size must be from 1 to %d", INT16_MAX);
    int batch = x->shape.dims[0], channels = x->shape.dims[1];
    struct rt_shape rows =
        RT_SHAPE(batch, 1, channels, (int)rt_shape_elements(&x->shape) / batch / channels);
    struct rt_window window = {
        {(int)size, 1}, .padding = {(int)(size - 1) / 2}, .extra_padding = {size % 2 == 0}};
    struct rt_value *squares =
        RT_EMIT(im, rt_activation(RT_SQUARE, 0, 0), rt_reshaped(im, x, rows));
    struct rt_value *means = RT_EMIT(im, rt_pooling(RT_POOL_AVERAGE_PADDED, window), squares);
    struct rt_value *base = RT_EMIT(
        im, rt_activation(RT_LINEAR, rt_float(im, "alpha", 1e-4F), rt_float(im, "bias", 1)), means);
    struct rt_value *factor = RT_EMIT(im, rt_map(RT_MAP_POWER, RT_F32), base,
                                      rt_scalar(im, -rt_float(im, "beta", 0.75F)));
    return RT_EMIT(im, rt_arithmetic(RT_MULTIPLY), x, rt_reshaped(im, factor, x->shape));
}

#define WINDOW "auto_pad dilations kernel_shape pads strides"

const struct rt_lowering rt_window_lowerings[] = {
    {"Conv", convolution, .attributes = WINDOW " group"},
    {"MaxPool", pool, WINDOW " ceil_mode storage_order", RT_POOL_MAX},
    {"AveragePool", pool, WINDOW " ceil_mode count_include_pad", RT_POOL_AVERAGE},
    {"LRN", local_response_norm, .attributes = "alpha beta bias size"},
    {0},
};
