#include "tests/runtime/reference.h"

#include <math.h>

/* A place in a tensor: its coordinates, and its index in plain order. */
struct place {
    size_t index;
    int at[RT_MAX_RANK];
};

static void advance(struct place *place, const struct rt_shape *shape) {
    place->index++;
    for (int axis = shape->rank - 1; axis >= 0 && ++place->at[axis] == shape->dims[axis]; axis--)
        place->at[axis] = 0;
}

#define FOR_EACH(place_, values)                                                                   \
    for (struct place place_ = {0}, end = {.index = rt_shape_elements(&(values).shape)};           \
         (place_).index < end.index; advance(&(place_), &(values).shape))

/* A dimension of 1 is broadcast. */
static size_t index_in(const struct rt_shape *shape, const int at[]) {
    size_t index = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = shape->dims[axis];
        index = index * (size_t)size + (size_t)(size == 1 ? 0 : at[axis]);
    }
    return index;
}

static double get(struct values values, const int at[]) {
    return values.at[index_in(&values.shape, at)];
}

static struct values slid(struct values image, int channels, struct rt_window window) {
    struct rt_shape shape = RT_SHAPE(image.shape.dims[0], channels, 0, 0);
    for (int axis = 0; axis < 2; axis++) {
        int last_tap = (window.size[axis] - 1) * window.dilation[axis];
        int limit =
            image.shape.dims[2 + axis] + 2 * window.padding[axis] + window.extra_padding[axis];
        for (int start = 0; start + last_tap < limit; start += window.stride[axis])
            shape.dims[2 + axis]++;
    }
    return zeros(shape);
}

/* The image's value under one tap of the window at an output's place, or NaN in the padding. */
static double tap(struct values image, struct rt_window window, const int output[], int channel,
                  int row, int column) {
    int y = output[2] * window.stride[0] + row * window.dilation[0] - window.padding[0];
    int x = output[3] * window.stride[1] + column * window.dilation[1] - window.padding[1];
    bool inside = y >= 0 && y < image.shape.dims[2] && x >= 0 && x < image.shape.dims[3];
    return inside ? get(image, (int[RT_MAX_RANK]){output[0], channel, y, x}) : NAN;
}

struct values reference_convolution(struct values image, struct values weights, struct values bias,
                                    struct rt_window window, int groups) {
    const int *dims = weights.shape.dims;
    struct values result = slid(image, dims[0], window);
    FOR_EACH(p, result) {
        int output = p.at[1];
        int first_channel = output / (dims[0] / groups) * dims[1];
        const double *weight = &weights.at[output * dims[1] * dims[2] * dims[3]];
        double sum = bias.at ? bias.at[output] : 0;
        for (int channel = 0; channel < dims[1]; channel++)
            for (int row = 0; row < dims[2]; row++)
                for (int column = 0; column < dims[3]; column++, weight++) {
                    double value = tap(image, window, p.at, first_channel + channel, row, column);
                    sum += isnan(value) ? 0 : value * *weight;
                }
        result.at[p.index] = sum;
    }
    return result;
}

struct values reference_pooling(struct values image, enum rt_algorithm algorithm,
                                struct rt_window window) {
    struct values result = slid(image, image.shape.dims[1], window);
    FOR_EACH(p, result) {
        double largest = -INFINITY;
        double sum = 0;
        int count = 0;
        for (int row = 0; row < window.size[0]; row++)
            for (int column = 0; column < window.size[1]; column++) {
                double value = tap(image, window, p.at, p.at[1], row, column);
                largest = fmax(largest, value);
                sum += isnan(value) ? 0 : value;
                count += !isnan(value) || algorithm == RT_POOL_AVERAGE_PADDED;
            }
        result.at[p.index] = algorithm == RT_POOL_MAX ? largest : sum / count;
    }
    return result;
}

struct values reference_fully_connected(struct values data, struct values weights,
                                        struct values bias) {
    int depth = weights.shape.dims[1];
    struct values result = zeros(RT_SHAPE(data.shape.dims[0], weights.shape.dims[0]));
    FOR_EACH(p, result) {
        result.at[p.index] = bias.at ? bias.at[p.at[1]] : 0;
        for (int k = 0; k < depth; k++)
            result.at[p.index] += data.at[p.at[0] * depth + k] * weights.at[p.at[1] * depth + k];
    }
    return result;
}

/* Aligns the last dimensions, and takes the larger of each pair. */
static struct rt_shape broadcast(struct rt_shape a, struct rt_shape b) {
    if (a.rank < b.rank)
        return broadcast(b, a);
    for (int axis = 0; axis < b.rank; axis++)
        if (b.dims[axis] > a.dims[a.rank - b.rank + axis])
            a.dims[a.rank - b.rank + axis] = b.dims[axis];
    return a;
}

struct values reference_matmul(struct values left, struct values right) {
    int last = left.shape.rank - 1;
    struct rt_shape shape = broadcast(left.shape, right.shape);
    shape.dims[last - 1] = left.shape.dims[last - 1];
    shape.dims[last] = right.shape.dims[last];
    struct values result = zeros(shape);
    FOR_EACH(p, result) {
        struct place in_left = p;
        struct place in_right = p;
        for (int k = 0; k < left.shape.dims[last]; k++) {
            in_left.at[last] = in_right.at[last - 1] = k;
            result.at[p.index] += get(left, in_left.at) * get(right, in_right.at);
        }
    }
    return result;
}

struct values reference_batch_norm(struct values data, const struct values statistics[4],
                                   double epsilon) {
    struct values result = zeros(data.shape);
    FOR_EACH(p, result) {
        int c = p.at[1];
        double standard =
            (data.at[p.index] - statistics[2].at[c]) / sqrt(statistics[3].at[c] + epsilon);
        result.at[p.index] = standard * statistics[0].at[c] + statistics[1].at[c];
    }
    return result;
}

struct values reference_layer_norm(struct values data, struct values scale, struct values shift,
                                   double epsilon) {
    int last = data.shape.rank - 1, length = data.shape.dims[last];
    struct values result = zeros(data.shape);
    FOR_EACH(p, result) {
        const double *row = &data.at[p.index - (size_t)p.at[last]];
        double mean = 0, variance = 0;
        for (int k = 0; k < length; k++)
            mean += row[k] / length;
        for (int k = 0; k < length; k++)
            variance += (row[k] - mean) * (row[k] - mean) / length;
        result.at[p.index] =
            (data.at[p.index] - mean) / sqrt(variance + epsilon) * scale.at[p.at[last]] +
            shift.at[p.at[last]];
    }
    return result;
}

static double activate(double x, struct rt_function function) {
    double alpha = function.alpha;
    double beta = function.beta;
    const double results[] = {
        [RT_RELU] = x > 0 ? x : alpha * x,
        [RT_ELU] = x > 0 ? x : alpha * expm1(x),
        [RT_CLIP] = fmin(fmax(x, alpha), beta),
        [RT_LINEAR] = alpha * x + beta,
        [RT_GELU] = x * (1 + erf(x / M_SQRT2)) / 2,
        [RT_SIGMOID] = 1 / (1 + exp(-x)),
        [RT_TANH] = tanh(x),
        [RT_EXP] = exp(x),
        [RT_ABS] = fabs(x),
        [RT_SQUARE] = x * x,
        [RT_SQRT] = sqrt(x),
    };
    return results[function.algorithm];
}

struct values reference_activation(struct values data, struct rt_function function) {
    struct values result = zeros(data.shape);
    FOR_EACH(p, result) {
        result.at[p.index] = activate(data.at[p.index], function);
    }
    return result;
}

struct values reference_softmax(struct values data, int axis) {
    struct values result = zeros(data.shape);
    FOR_EACH(p, result) {
        struct place other = p;
        double sum = 0;
        for (other.at[axis] = 0; other.at[axis] < data.shape.dims[axis]; other.at[axis]++)
            sum += exp(get(data, other.at));
        result.at[p.index] = exp(data.at[p.index]) / sum;
    }
    return result;
}

struct values reference_arithmetic(struct values left, struct values right,
                                   enum rt_algorithm algorithm) {
    struct values result = zeros(broadcast(left.shape, right.shape));
    FOR_EACH(p, result) {
        double a = get(left, &p.at[result.shape.rank - left.shape.rank]);
        double b = get(right, &p.at[result.shape.rank - right.shape.rank]);
        const double results[] = {
            [RT_ADD] = a + b,    [RT_SUBTRACT] = a - b,     [RT_MULTIPLY] = a * b,
            [RT_DIVIDE] = a / b, [RT_MAXIMUM] = fmax(a, b), [RT_MINIMUM] = fmin(a, b)};
        result.at[p.index] = results[algorithm];
    }
    return result;
}

struct values reference_concat(struct values first, struct values second, int axis) {
    struct rt_shape shape = first.shape;
    shape.dims[axis] += second.shape.dims[axis];
    struct values result = zeros(shape);
    FOR_EACH(p, result) {
        struct place beyond = p;
        beyond.at[axis] -= first.shape.dims[axis];
        result.at[p.index] = beyond.at[axis] < 0 ? get(first, p.at) : get(second, beyond.at);
    }
    return result;
}

struct values reference_cast(struct values data, enum rt_dtype dtype) {
    static const double limits[][2] = {[RT_S32] = {INT32_MIN, INT32_MAX},
                                       [RT_S8] = {INT8_MIN, INT8_MAX},
                                       [RT_U8] = {0, UINT8_MAX}};
    struct values result = zeros(data.shape);
    FOR_EACH(p, result) {
        double x = data.at[p.index];
        result.at[p.index] =
            dtype == RT_F32 ? (float)x : fmin(fmax(rint(x), limits[dtype][0]), limits[dtype][1]);
    }
    return result;
}

struct values reference_transpose(struct values data, const int order[]) {
    struct rt_shape shape = data.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = data.shape.dims[order[axis]];
    struct values result = zeros(shape);
    FOR_EACH(p, result) {
        int from[RT_MAX_RANK] = {0};
        for (int axis = 0; axis < shape.rank; axis++)
            from[order[axis]] = p.at[axis];
        result.at[p.index] = get(data, from);
    }
    return result;
}

struct values reference_gather(struct values data, struct values indices, int axis) {
    struct rt_shape shape = data.shape;
    shape.dims[axis] = indices.shape.dims[0];
    struct values result = zeros(shape);
    FOR_EACH(p, result) {
        struct place from = p;
        int index = (int)indices.at[p.at[axis]];
        from.at[axis] = index < 0 ? index + data.shape.dims[axis] : index;
        result.at[p.index] = get(data, from.at);
    }
    return result;
}

struct values reference_slice(struct values data, int axis, int step) {
    int length = data.shape.dims[axis];
    struct values indices = zeros(RT_SHAPE(length));
    indices.shape.dims[0] = 0;
    for (int index = step > 0 ? 0 : length - 1; index >= 0 && index < length; index += step)
        indices.at[indices.shape.dims[0]++] = index;
    return reference_gather(data, indices, axis);
}

struct values reference_sum(struct values data, unsigned axes) {
    struct rt_shape shape = data.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axes >> axis & 1 ? 1 : shape.dims[axis];
    struct values result = zeros(shape);
    FOR_EACH(p, data) {
        result.at[index_in(&shape, p.at)] += data.at[p.index];
    }
    return result;
}
