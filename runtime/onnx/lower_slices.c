/* Operators that take tensors apart, and put them together. */
#include "runtime/onnx/import.h"

#include <inttypes.h>
#include <string.h>

static struct rt_value *concat(struct rt_import *im) {
    int axis = rt_axis(im, rt_integer(im, "axis", 1), rt_input(im, 0)->shape.rank);
    for (size_t i = 0; i < im->node->n_input; i++)
        rt_input(im, i);
    return rt_joined(im, axis, im->inputs, im->node->n_input);
}

static struct rt_value *split(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    int axis = rt_axis(im, rt_integer(im, "axis", 0), x->shape.rank), length = x->shape.dims[axis];
    struct rt_integers sizes = rt_integers(im, "split", 1);
    int64_t parts = (int64_t)im->node->n_output, start = 0, even = (length + parts - 1) / parts;
    rt_require(im, !sizes.at || sizes.count == (size_t)parts, "it needs a size for each output");
    x->readers += (size_t)parts;
    for (int64_t i = 0; i < parts; i++) {
        int64_t size = sizes.at ? sizes.at[i] : even < length - start ? even : length - start;
        rt_require(im,
                   size >= 0 && size <= length - start && (i + 1 < parts || start + size == length),
                   "its sizes must add up to %d", length);
        im->later_outputs[i] = rt_sliced(im, x, axis, (int)start, (int)size, 1);
        start += size;
    }
    return im->later_outputs[0];
}

static struct rt_value *slice_axis(struct rt_import *im, struct rt_value *x, int axis,
                                   int64_t start, int64_t end, int64_t step) {
    int64_t length = x->shape.dims[axis];
    rt_require(im, step != 0, "a step is 0");
    step = rt_clamped(step, 0, -INT32_MAX, INT32_MAX);
    start = rt_clamped(start, length, 0, step > 0 ? length : length - 1);
    end = step > 0 ? rt_clamped(end, length, 0, length) : rt_clamped(end, length, -1, length - 1);
    int64_t count = (end - start + step + (step > 0 ? -1 : 1)) / step;
    return rt_sliced(im, x, axis, (int)start, count > 0 && length > 0 ? (int)count : 0, (int)step);
}

static struct rt_value *slice(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    struct rt_integers starts = rt_integers(im, "starts", 1), ends = rt_integers(im, "ends", 2);
    struct rt_integers axes = rt_integers(im, "axes", 3), steps = rt_integers(im, "steps", 4);
    rt_require(im,
               starts.at && ends.count == starts.count &&
                   (!axes.at || axes.count == starts.count) &&
                   (!steps.at || steps.count == starts.count),
               "it needs as many starts, ends, axes and steps");
    for (size_t i = 0; i < starts.count; i++)
        x = slice_axis(im, x, rt_axis(im, axes.at ? axes.at[i] : (int64_t)i, x->shape.rank),
                       starts.at[i], ends.at[i], steps.at ? steps.at[i] : 1);
    return x;
}

static struct rt_value *gather(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0), *indices = rt_input(im, 1);
    int axis = rt_axis(im, rt_integer(im, "axis", 0), x->shape.rank);
    struct rt_value *picked = RT_EMIT(im, rt_gather(axis), x, indices);
    return indices->shape.rank == 0 ? rt_squeezed(im, picked, 1U << axis) : picked;
}

/* ---- Padding ---- */

struct rt_value *rt_padded(struct rt_import *im, struct rt_value *value, int axis, int before,
                           int after, struct rt_value *filling) {
    struct rt_shape first = value->shape, last = value->shape;
    first.dims[axis] = before;
    last.dims[axis] = after;
    struct rt_value *parts[] = {rt_expanded(im, filling, first), value,
                                rt_expanded(im, filling, last)};
    return rt_joined(im, axis, parts, RT_COUNT(parts));
}

/* The index that a place outside the axis takes its value from. */
static int64_t source_index(int64_t place, int64_t length, bool reflects) {
    if (!reflects || length == 1)
        return place < 0 ? 0 : place >= length ? length - 1 : place;
    int64_t period = 2 * (length - 1), phase = (place % period + period) % period;
    return phase < length ? phase : period - phase;
}

static struct rt_value *padded_with_itself(struct rt_import *im, struct rt_value *x, int axis,
                                           int before, int after, bool reflects) {
    int length = x->shape.dims[axis];
    void *data = NULL;
    struct rt_shape shape =
        rt_shape_from(im, (struct rt_integers){1, &(int64_t){(int64_t)before + length + after}});
    struct rt_value *indices = rt_new_constant(im, shape, RT_S32, &data);
    for (int i = 0; i < shape.dims[0]; i++)
        ((int32_t *)data)[i] = (int32_t)source_index(i - before, length, reflects);
    return RT_EMIT(im, rt_gather(axis), x, indices);
}

static struct rt_value *filling_of(struct rt_import *im) {
    struct rt_value *given = rt_optional_input(im, 2);
    if (given && rt_shape_elements(&given->shape) > 0)
        return rt_reshaped(im, given, (struct rt_shape){0});
    return RT_EMIT(im, rt_map(RT_MAP_COPY, rt_input(im, 0)->dtype),
                   rt_scalar(im, rt_float(im, "value", 0)));
}

static struct rt_value *pad(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    struct rt_integers pads = rt_integers(im, "pads", 1), axes = rt_integers(im, "axes", 3);
    const char *mode = rt_text(im, "mode", "constant");
    bool fills = strcmp(mode, "constant") == 0, reflects = strcmp(mode, "reflect") == 0;
    rt_require(im, fills || reflects || strcmp(mode, "edge") == 0, "the mode %s is not supported",
               mode);
    size_t count = axes.at ? axes.count : (size_t)x->shape.rank;
    rt_require(im, pads.count == 2 * count, "it needs two pads for each axis");
    for (size_t i = 0; i < count; i++) {
        int axis = rt_axis(im, axes.at ? axes.at[i] : (int64_t)i, x->shape.rank);
        int64_t before = pads.at[i], after = pads.at[count + i];
        rt_require(im, before >= 0 && after >= 0 && before <= INT32_MAX && after <= INT32_MAX,
                   "pads of %" PRId64 " and %" PRId64 " are not supported", before, after);
        if (before > 0 || after > 0)
            x = fills ? rt_padded(im, x, axis, (int)before, (int)after, filling_of(im))
                      : padded_with_itself(im, x, axis, (int)before, (int)after, reflects);
    }
    return x;
}

const struct rt_lowering rt_slice_lowerings[] = {
    {"Concat", concat, .attributes = "axis"},
    {"Split", split, .attributes = "axis split num_outputs"},
    {"Slice", slice, .attributes = "starts ends axes"},
    {"Gather", gather, .attributes = "axis"},
    {"Pad", pad, .attributes = "mode pads value"},
    {0},
};
