/* Merges a pointwise operator with what comes before it: a scale or a shift into a layer's weights,
 * an addition and an activation into its kernel, and the steps in which exporters spell GELU and
 * layer normalization into one. */
#include "runtime/onnx/import.h"

#include <math.h>
#include <string.h>

/* ---- Into a layer ---- */

enum { SCALE_INPUT = 1, SHIFT_INPUT = 2 };

static bool has_room_to_add(const struct rt_value *value) {
    return value->op.type && value->op.type->has_epilogue && value->readers <= 1 &&
           !value->op.epilogue.adds && !value->op.epilogue.activates;
}

/* The axis along which the value is its input 1 times something, plus its input 2; or -1. */
static int channel_axis(const struct rt_value *value) {
    bool is_norm =
        rt_is_result_of(value, rt_batch_norm(0)) || rt_is_result_of(value, rt_layer_norm(0));
    if (!(is_norm ? value->readers <= 1 : has_room_to_add(value)) ||
        !value->inputs[SCALE_INPUT]->data || !value->inputs[SHIFT_INPUT]->data)
        return -1;
    bool is_last = rt_is_result_of(value, rt_dense()) || rt_is_result_of(value, rt_layer_norm(0));
    return is_last ? value->shape.rank - 1 : 1;
}

bool rt_absorbs_channel_scale(const struct rt_value *value) {
    return channel_axis(value) == 1;
}

/* Whether `operand` is a constant that varies only along that axis of the value. */
static bool is_per_channel(const struct rt_value *operand, const struct rt_value *value, int axis) {
    int own_axis = axis - (value->shape.rank - operand->shape.rank);
    size_t count = rt_shape_elements(&operand->shape);
    return operand->data && axis >= 0 && operand->shape.rank <= value->shape.rank &&
           (count == 1 || (own_axis >= 0 && count == (size_t)operand->shape.dims[own_axis] &&
                           count == (size_t)value->shape.dims[axis]));
}

/* A layer with other inputs, or another epilogue. Reports go on naming it by its own node. */
static struct rt_value *remade(struct rt_import *im, const struct rt_value *layer, struct rt_op op,
                               struct rt_value *const inputs[], size_t count) {
    struct rt_value *value = rt_emit(im, op, inputs, count);
    value->node_name = layer->node_name;
    return value;
}

static struct rt_value *into_weights(struct rt_import *im, enum rt_algorithm algorithm,
                                     const struct rt_value *layer, struct rt_value *operand) {
    if (algorithm > RT_DIVIDE || !is_per_channel(operand, layer, channel_axis(layer)))
        return NULL;
    struct rt_value *inputs[RT_MAX_INPUTS];
    memcpy(inputs, layer->inputs, sizeof inputs);
    struct rt_shape column = RT_SHAPE((int)rt_shape_elements(&operand->shape));
    inputs[SHIFT_INPUT] =
        rt_combined(im, algorithm, inputs[SHIFT_INPUT], rt_reshaped(im, operand, column));
    if (algorithm >= RT_MULTIPLY) {
        while (column.rank < inputs[SCALE_INPUT]->shape.rank)
            column.dims[column.rank++] = 1;
        inputs[SCALE_INPUT] =
            rt_combined(im, algorithm, inputs[SCALE_INPUT], rt_reshaped(im, operand, column));
    }
    return remade(im, layer, layer->op, inputs, layer->input_count);
}

static struct rt_value *into_epilogue(struct rt_import *im, const struct rt_value *layer,
                                      struct rt_value *addend) {
    if (!has_room_to_add(layer) || layer == addend ||
        !rt_shape_equal(&layer->shape, &addend->shape))
        return NULL;
    struct rt_value *inputs[] = {layer->inputs[0], layer->inputs[1], layer->inputs[2], addend};
    return remade(im, layer, rt_then_add(layer->op), inputs, RT_COUNT(inputs));
}

/* `readers` of the value are part of the activation. */
static struct rt_value *activated(struct rt_import *im, struct rt_value *value,
                                  struct rt_function function, size_t readers) {
    if (value->op.type && value->op.type->has_epilogue && !value->op.epilogue.activates &&
        value->readers <= readers)
        return remade(im, value, rt_then_activate(value->op, function), value->inputs,
                      value->input_count);
    return RT_EMIT(im, rt_activation(function.algorithm, function.alpha, function.beta), value);
}

struct rt_value *rt_activated(struct rt_import *im, struct rt_value *value,
                              struct rt_function function) {
    return activated(im, value, function, 1);
}

/* ---- Steps that are one operator ---- */

static bool computes(const struct rt_value *value, enum rt_algorithm algorithm) {
    return value && value->op.type && value->op.type->pointwise &&
           value->op.params.function.algorithm == algorithm;
}

/* What `value` combines with that number, or NULL. A division must be by the number. */
static struct rt_value *beside(const struct rt_value *value, enum rt_algorithm algorithm,
                               double number) {
    if (!computes(value, algorithm))
        return NULL;
    for (int side = 0; side < (algorithm == RT_DIVIDE ? 1 : 2); side++)
        if (rt_is_number(value->inputs[1 - side], number) &&
            value->inputs[side]->shape.rank == value->shape.rank)
            return value->inputs[side];
    return NULL;
}

/* Whether `gate` is 1 + erf(x / sqrt(2)). */
static bool is_gate_of(const struct rt_value *gate, const struct rt_value *x) {
    const struct rt_value *erf = beside(gate, RT_ADD, 1);
    if (!x || !erf || !rt_is_result_of(erf, rt_map(RT_MAP_ERF, RT_F32)) ||
        erf->op.mapping.formula != RT_MAP_ERF)
        return false;
    return beside(erf->inputs[0], RT_DIVIDE, M_SQRT2) == x ||
           beside(erf->inputs[0], RT_MULTIPLY, M_SQRT1_2) == x;
}

/* The x of which `a` times `b` is the GELU, or NULL. The half may go with any factor. */
static struct rt_value *gelu_input(struct rt_value *a, struct rt_value *b) {
    if (rt_is_number(b, 0.5) && b->shape.rank <= a->shape.rank && computes(a, RT_MULTIPLY))
        return is_gate_of(a->inputs[1], a->inputs[0])   ? a->inputs[0]
               : is_gate_of(a->inputs[0], a->inputs[1]) ? a->inputs[1]
                                                        : NULL;
    if (is_gate_of(beside(b, RT_MULTIPLY, 0.5), a))
        return a;
    return is_gate_of(b, beside(a, RT_MULTIPLY, 0.5)) ? beside(a, RT_MULTIPLY, 0.5) : NULL;
}

/* That of which `mean` is the mean along the last axis, or NULL. */
static struct rt_value *averaged_in(const struct rt_value *mean, const struct rt_value *like) {
    int last = like->shape.rank - 1;
    const struct rt_value *sum = last >= 0 ? beside(mean, RT_DIVIDE, like->shape.dims[last]) : NULL;
    bool is_sum = sum && rt_is_result_of(sum, rt_reduce(RT_MAP_ADD, 0)) &&
                  sum->op.mapping.formula == RT_MAP_ADD && sum->op.mapping.axes == 1U << last;
    return is_sum ? sum->inputs[0] : NULL;
}

/* (x - mean) / sqrt(mean((x - mean)^2) + epsilon), or NULL. */
static struct rt_value *as_layer_norm(struct rt_import *im, const struct rt_value *centred,
                                      const struct rt_value *deviation) {
    if (!computes(centred, RT_SUBTRACT) || !computes(deviation, RT_SQRT) ||
        !computes(deviation->inputs[0], RT_ADD))
        return NULL;
    struct rt_value *x = centred->inputs[0], *epsilon = deviation->inputs[0]->inputs[1];
    const struct rt_value *squares = averaged_in(deviation->inputs[0]->inputs[0], x);
    if (averaged_in(centred->inputs[1], x) != x || !computes(squares, RT_SQUARE) ||
        squares->inputs[0] != centred || !epsilon->data ||
        rt_shape_elements(&epsilon->shape) != 1 || epsilon->shape.rank > x->shape.rank ||
        !(*(const float *)epsilon->data >= 0))
        return NULL;
    struct rt_shape row = RT_SHAPE(x->shape.dims[x->shape.rank - 1]);
    return RT_EMIT(im, rt_layer_norm(*(const float *)epsilon->data), x,
                   rt_expanded(im, rt_scalar(im, 1), row), rt_expanded(im, rt_scalar(im, 0), row));
}

/* NULL if nothing can be merged. */
static struct rt_value *merged(struct rt_import *im, enum rt_algorithm algorithm,
                               struct rt_value *left, struct rt_value *right) {
    struct rt_value *x = algorithm == RT_MULTIPLY ? gelu_input(left, right) : NULL;
    if (x)
        return activated(im, x, (struct rt_function){.algorithm = RT_GELU}, 2);
    return into_weights(im, algorithm, left, right)
               ?: algorithm == RT_ADD  ? into_epilogue(im, left, right)
              : algorithm == RT_DIVIDE ? as_layer_norm(im, left, right)
                                       : NULL;
}

struct rt_value *rt_combined(struct rt_import *im, enum rt_algorithm algorithm,
                             struct rt_value *left, struct rt_value *right) {
    static const enum rt_formula formulas[] = {
        [RT_ADD] = RT_MAP_ADD,           [RT_SUBTRACT] = RT_MAP_SUBTRACT,
        [RT_MULTIPLY] = RT_MAP_MULTIPLY, [RT_DIVIDE] = RT_MAP_DIVIDE,
        [RT_MAXIMUM] = RT_MAP_MAXIMUM,   [RT_MINIMUM] = RT_MAP_MINIMUM};
    rt_require(im, left->dtype == right->dtype, "its inputs are %s and %s, and must be of one type",
               rt_dtype_name(left->dtype), rt_dtype_name(right->dtype));
    /* For constants, making oneDNN's kernel would take longer than the work. */
    if (left->dtype != RT_F32 || (left->data && right->data))
        return RT_EMIT(im, rt_map(formulas[algorithm], left->dtype), left, right);
    bool commutes = algorithm == RT_ADD || algorithm == RT_MULTIPLY;
    return merged(im, algorithm, left, right)
               ?: (commutes ? merged(im, algorithm, right, left) : NULL)
                  ?: RT_EMIT(im, rt_arithmetic(algorithm), left, right);
}
