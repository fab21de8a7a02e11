/* Reductions, and the normalizations that are made of them. */
#include "runtime/onnx/import.h"

/* ---- Steps; the reduced axes become 1 long ---- */

/* Then a pooling does it, in the image's own layout. */
static bool spans_pixels(const struct rt_value *x, unsigned axes) {
    return x->dtype == RT_F32 && x->shape.rank == 4 && axes == (1U << 2 | 1U << 3);
}

static struct rt_value *reduced(struct rt_import *im, enum rt_formula formula, struct rt_value *x,
                                unsigned axes) {
    if (formula == RT_MAP_MAXIMUM && spans_pixels(x, axes))
        return RT_EMIT(im, rt_pooling(RT_POOL_MAX, (struct rt_window){0}), x);
    return RT_EMIT(im, rt_reduce(formula, axes), x);
}

static struct rt_value *mean_of(struct rt_import *im, struct rt_value *x, unsigned axes) {
    if (spans_pixels(x, axes))
        return RT_EMIT(im, rt_pooling(RT_POOL_AVERAGE, (struct rt_window){0}), x);
    struct rt_value *sum = reduced(im, RT_MAP_ADD, x, axes);
    int64_t terms = (int64_t)(rt_shape_elements(&x->shape) / rt_shape_elements(&sum->shape));
    struct rt_value *count =
        rt_squeezed(im, rt_integer_vector(im, (struct rt_integers){1, &terms}), 1);
    return rt_combined(im, RT_DIVIDE, sum, RT_EMIT(im, rt_map(RT_MAP_COPY, x->dtype), count));
}

static struct rt_value *function_of(struct rt_import *im, enum rt_algorithm algorithm,
                                    struct rt_value *x) {
    return RT_EMIT(im, rt_activation(algorithm, 0, 0), x);
}

static struct rt_value *sum_of_squares(struct rt_import *im, struct rt_value *x, unsigned axes) {
    return reduced(im, RT_MAP_ADD, RT_EMIT(im, rt_map(RT_MAP_MULTIPLY, x->dtype), x, x), axes);
}

static struct rt_value *log_of_sum(struct rt_import *im, struct rt_value *x, unsigned axes) {
    return RT_EMIT(im, rt_map(RT_MAP_LOG, x->dtype), reduced(im, RT_MAP_ADD, x, axes));
}

static struct rt_value *minus(struct rt_import *im, struct rt_value *left, struct rt_value *right) {
    return RT_EMIT(im, rt_arithmetic(RT_SUBTRACT), left, right);
}

/* ---- Reductions ---- */

enum reduction {
    SUM,
    PRODUCT,
    MAXIMUM,
    MINIMUM,
    MEAN,
    SUM_OF_SQUARES,
    L1,
    L2,
    LOG_SUM,
    LOG_SUM_EXP
};

static struct rt_value *reduction_of(struct rt_import *im, struct rt_value *x, unsigned axes) {
    static const enum rt_formula formulas[] = {[SUM] = RT_MAP_ADD,
                                               [PRODUCT] = RT_MAP_MULTIPLY,
                                               [MAXIMUM] = RT_MAP_MAXIMUM,
                                               [MINIMUM] = RT_MAP_MINIMUM};
    switch (im->variant) {
    case MEAN:
        return mean_of(im, x, axes);
    case SUM_OF_SQUARES:
        return sum_of_squares(im, x, axes);
    case L1:
        return reduced(im, RT_MAP_ADD, RT_EMIT(im, rt_map(RT_MAP_ABS, x->dtype), x), axes);
    case L2:
        return function_of(im, RT_SQRT, sum_of_squares(im, x, axes));
    case LOG_SUM:
        return log_of_sum(im, x, axes);
    case LOG_SUM_EXP: {
        struct rt_value *most = reduced(im, RT_MAP_MAXIMUM, x, axes);
        return rt_combined(im, RT_ADD,
                           log_of_sum(im, function_of(im, RT_EXP, minus(im, x, most)), axes), most);
    }
    default:
        return reduced(im, formulas[im->variant], x, axes);
    }
}

static unsigned axes_from(int first, int rank) {
    return (1U << rank) - (1U << first);
}

static struct rt_value *reduce(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    unsigned axes = rt_axes(im, rt_integers(im, "axes", 1), x->shape.rank);
    if (axes == 0 && !rt_integer(im, "noop_with_empty_axes", 0))
        axes = axes_from(0, x->shape.rank);
    return rt_squeezed(im, reduction_of(im, x, axes), rt_integer(im, "keepdims", 1) ? 0 : axes);
}

static unsigned spatial_axes(struct rt_import *im) {
    rt_require(im, rt_input(im, 0)->shape.rank >= 2, "its input needs channels");
    return axes_from(2, rt_input(im, 0)->shape.rank);
}

static struct rt_value *global_pool(struct rt_import *im) {
    return reduction_of(im, rt_input(im, 0), spatial_axes(im));
}

/* ---- Softmax ---- */

/* The variant says whether it is the logarithm. Before opset 13 all later axes counted too. */
static struct rt_value *softmax(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0), *whole = x;
    int axis = rt_axis(im, rt_integer(im, "axis", im->opset < 13 ? 1 : -1), x->shape.rank);
    if (im->opset < 13 && rt_walk_of(x->shape).strides[axis] > 1) {
        x = rt_flattened(im, x, axis);
        axis = 1;
    }
    if (!im->variant)
        return rt_reshaped(im, RT_EMIT(im, rt_softmax(axis), x), whole->shape);
    struct rt_value *shifted = minus(im, x, reduced(im, RT_MAP_MAXIMUM, x, 1U << axis));
    struct rt_value *scale = log_of_sum(im, function_of(im, RT_EXP, shifted), 1U << axis);
    return rt_reshaped(im, minus(im, shifted, scale), whole->shape);
}

/* ---- Normalization ---- */

static struct rt_value *per_channel(struct rt_import *im, struct rt_value *vector) {
    struct rt_shape shape = RT_SHAPE(rt_input(im, 0)->shape.dims[1]);
    while (shape.rank < rt_input(im, 0)->shape.rank - 1)
        shape.dims[shape.rank++] = 1;
    return rt_reshaped(im, vector, shape);
}

static struct rt_value *deviation_of(struct rt_import *im, struct rt_value *variance) {
    struct rt_value *epsilon = rt_scalar(im, rt_float(im, "epsilon", 1e-5F));
    return function_of(im, RT_SQRT, rt_combined(im, RT_ADD, variance, epsilon));
}

static struct rt_value *batch_norm(struct rt_import *im) {
    rt_require(im, !rt_integer(im, "training_mode", 0), "training is not supported");
    rt_require(im, rt_integer(im, "spatial", 1), "statistics for each pixel are not supported");
    struct rt_value *x = rt_input(im, 0), *scale = rt_input(im, 1), *shift = rt_input(im, 2);
    struct rt_value *mean = rt_input(im, 3), *variance = rt_input(im, 4);
    if (!rt_absorbs_channel_scale(x) || !scale->data || !shift->data || !mean->data ||
        !variance->data)
        return RT_EMIT(im, rt_batch_norm(rt_float(im, "epsilon", 1e-5F)), x, scale, shift, mean,
                       variance);
    scale = rt_combined(im, RT_DIVIDE, scale, deviation_of(im, variance));
    shift = rt_combined(im, RT_SUBTRACT, shift, rt_combined(im, RT_MULTIPLY, mean, scale));
    return rt_combined(im, RT_ADD, rt_combined(im, RT_MULTIPLY, x, per_channel(im, scale)),
                       per_channel(im, shift));
}

/* Leaves the mean and the inverse deviation as later outputs. Along the last axis, rt_combined
 * makes one operator of these steps. */
static struct rt_value *standardized(struct rt_import *im, struct rt_value *x, unsigned axes) {
    struct rt_value *mean = mean_of(im, x, axes), *centred = minus(im, x, mean);
    struct rt_value *deviation =
        deviation_of(im, mean_of(im, function_of(im, RT_SQUARE, centred), axes));
    im->later_outputs[1] = mean;
    im->later_outputs[2] = rt_combined(im, RT_DIVIDE, rt_scalar(im, 1), deviation);
    return rt_combined(im, RT_DIVIDE, centred, deviation);
}

static struct rt_value *layer_norm(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0), *shift = rt_optional_input(im, 2);
    int axis = rt_axis(im, rt_integer(im, "axis", -1), x->shape.rank);
    struct rt_value *scaled = rt_combined(
        im, RT_MULTIPLY, standardized(im, x, axes_from(axis, x->shape.rank)), rt_input(im, 1));
    return shift ? rt_combined(im, RT_ADD, scaled, shift) : scaled;
}

static struct rt_value *instance_norm(struct rt_import *im) {
    struct rt_value *standard = standardized(im, rt_input(im, 0), spatial_axes(im));
    struct rt_value *scaled =
        rt_combined(im, RT_MULTIPLY, standard, per_channel(im, rt_input(im, 1)));
    return rt_combined(im, RT_ADD, scaled, per_channel(im, rt_input(im, 2)));
}

#define REDUCE "axes keepdims noop_with_empty_axes"

const struct rt_lowering rt_reduction_lowerings[] = {
    {"ReduceSum", reduce, REDUCE, SUM},
    {"ReduceProd", reduce, REDUCE, PRODUCT},
    {"ReduceMax", reduce, REDUCE, MAXIMUM},
    {"ReduceMin", reduce, REDUCE, MINIMUM},
    {"ReduceMean", reduce, REDUCE, MEAN},
    {"ReduceSumSquare", reduce, REDUCE, SUM_OF_SQUARES},
    {"ReduceL1", reduce, REDUCE, L1},
    {"ReduceL2", reduce, REDUCE, L2},
    {"ReduceLogSum", reduce, REDUCE, LOG_SUM},
    {"ReduceLogSumExp", reduce, REDUCE, LOG_SUM_EXP},
    {"GlobalAveragePool", global_pool, .variant = MEAN},
    {"GlobalMaxPool", global_pool, .variant = MAXIMUM},
    {"Softmax", softmax, "axis", false},
    {"LogSoftmax", softmax, "axis", true},
    {"BatchNormalization", batch_norm,
     .attributes = "epsilon momentum training_mode spatial is_test"},
    {"LayerNormalization", layer_norm, .attributes = "axis epsilon stash_type"},
    {"InstanceNormalization", instance_norm, .attributes = "epsilon"},
    {0},
};
