/* Activations, arithmetic, comparisons and casts.
 *
 * A value may be merged into the operator that reads it unless the model reads it again. So a
 * lowering that reads its input twice says so first. */
#include "runtime/onnx/import.h"

#include <float.h>
#include <math.h>
#include <string.h>

static struct rt_value *input_read_twice(struct rt_import *im) {
    rt_input(im, 0)->readers++;
    return rt_input(im, 0);
}

static struct rt_value *apply(struct rt_import *im, enum rt_algorithm algorithm, float alpha,
                              float beta, struct rt_value *x) {
    return rt_activated(im, x, (struct rt_function){algorithm, alpha, beta});
}

static struct rt_value *formula_of(struct rt_import *im, enum rt_formula formula,
                                   struct rt_value *x) {
    return RT_EMIT(im, rt_map(formula, x->dtype), x);
}

/* ---- Activations ---- */

static struct rt_value *plain_activation(struct rt_import *im) {
    return apply(im, (enum rt_algorithm)im->variant, 0, 0, rt_input(im, 0));
}

static struct rt_value *leaky_relu(struct rt_import *im) {
    return apply(im, RT_RELU, rt_float(im, "alpha", 0.01F), 0, rt_input(im, 0));
}

static struct rt_value *elu(struct rt_import *im) {
    return apply(im, RT_ELU, rt_float(im, "alpha", 1), 0, rt_input(im, 0));
}

static struct rt_value *selu(struct rt_import *im) {
    struct rt_value *bent =
        apply(im, RT_ELU, rt_float(im, "alpha", 1.6732632F), 0, rt_input(im, 0));
    return apply(im, RT_LINEAR, rt_float(im, "gamma", 1.050701F), 0, bent);
}

static struct rt_value *celu(struct rt_import *im) {
    float alpha = rt_float(im, "alpha", 1);
    rt_require(im, alpha > 0, "an alpha of %g is not supported", alpha);
    struct rt_value *scaled = apply(im, RT_LINEAR, 1 / alpha, 0, rt_input(im, 0));
    return apply(im, RT_LINEAR, alpha, 0, apply(im, RT_ELU, 1, 0, scaled));
}

static struct rt_value *ramp(struct rt_import *im, float alpha, float beta, struct rt_value *x) {
    return apply(im, RT_CLIP, 0, 1, apply(im, RT_LINEAR, alpha, beta, x));
}

static struct rt_value *hard_sigmoid(struct rt_import *im) {
    return ramp(im, rt_float(im, "alpha", 0.2F), rt_float(im, "beta", 0.5F), rt_input(im, 0));
}

static struct rt_value *hard_swish(struct rt_import *im) {
    struct rt_value *x = input_read_twice(im);
    return rt_combined(im, RT_MULTIPLY, ramp(im, 1.0F / 6, 0.5F, x), x);
}

static struct rt_value *softsign(struct rt_import *im) {
    struct rt_value *x = input_read_twice(im);
    return rt_combined(im, RT_DIVIDE, x, apply(im, RT_LINEAR, 1, 1, apply(im, RT_ABS, 0, 0, x)));
}

static struct rt_value *mish(struct rt_import *im) {
    struct rt_value *x = input_read_twice(im);
    return rt_combined(im, RT_MULTIPLY,
                       apply(im, RT_TANH, 0, 0, formula_of(im, RT_MAP_SOFTPLUS, x)), x);
}

static struct rt_value *thresholded_relu(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0), *alpha = rt_scalar(im, rt_float(im, "alpha", 1));
    return RT_EMIT(im, rt_map(RT_MAP_CHOOSE, x->dtype),
                   RT_EMIT(im, rt_map(RT_MAP_LESS, RT_BOOL), alpha, x), x, rt_scalar(im, 0));
}

static struct rt_value *gelu(struct rt_import *im) {
    const char *approximation = rt_text(im, "approximate", "none");
    if (strcmp(approximation, "none") == 0)
        return apply(im, RT_GELU, 0, 0, rt_input(im, 0));
    rt_require(im, strcmp(approximation, "tanh") == 0, "the approximation %s is not supported",
               approximation);
    const float slope = (float)(M_2_SQRTPI * M_SQRT1_2);
    struct rt_value *x = input_read_twice(im);
    struct rt_value *factor =
        apply(im, RT_LINEAR, 0.044715F * slope, slope, apply(im, RT_SQUARE, 0, 0, x));
    struct rt_value *gate = apply(im, RT_TANH, 0, 0, rt_combined(im, RT_MULTIPLY, factor, x));
    return rt_combined(im, RT_MULTIPLY, apply(im, RT_LINEAR, 0.5F, 0.5F, gate), x);
}

/* Gives `operand` trailing dimensions of 1, so that it begins at that axis of a value of that rank.
 */
static struct rt_value *aligned(struct rt_import *im, struct rt_value *operand, int axis,
                                int rank) {
    struct rt_shape shape = operand->shape;
    while (shape.rank < rank - axis)
        shape.dims[shape.rank++] = 1;
    return rt_reshaped(im, operand, shape);
}

static struct rt_value *prelu(struct rt_import *im) {
    struct rt_value *x = input_read_twice(im), *slope = rt_input(im, 1);
    if (im->opset < 7 && slope->shape.rank == 1)
        slope = aligned(im, slope, 1, x->shape.rank);
    struct rt_value *below =
        rt_combined(im, RT_MULTIPLY, apply(im, RT_CLIP, -FLT_MAX, 0, x), slope);
    return rt_combined(im, RT_ADD, below, apply(im, RT_RELU, 0, 0, x));
}

static bool is_fixed_bound(const struct rt_value *bound) {
    return !bound ||
           (bound->data && bound->dtype == RT_F32 && rt_shape_elements(&bound->shape) == 1);
}

static struct rt_value *clip(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0), *low = rt_optional_input(im, 1),
                    *high = rt_optional_input(im, 2);
    if (x->dtype == RT_F32 && is_fixed_bound(low) && is_fixed_bound(high)) {
        float least = low ? *(const float *)low->data : rt_float(im, "min", -FLT_MAX);
        float most = high ? *(const float *)high->data : rt_float(im, "max", FLT_MAX);
        return apply(im, RT_CLIP, fminf(least, most), most, x);
    }
    x = low ? rt_combined(im, RT_MAXIMUM, x, low) : x;
    return high ? rt_combined(im, RT_MINIMUM, x, high) : x;
}

/* ---- Arithmetic ---- */

static struct rt_value *formula_of_one(struct rt_import *im) {
    return formula_of(im, (enum rt_formula)im->variant, rt_input(im, 0));
}

static struct rt_value *negate(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    return x->dtype == RT_F32 ? apply(im, RT_LINEAR, -1, 0, x) : formula_of(im, RT_MAP_NEGATE, x);
}

static struct rt_value *absolute(struct rt_import *im) {
    struct rt_value *x = rt_input(im, 0);
    return x->dtype == RT_F32 ? apply(im, RT_ABS, 0, 0, x) : formula_of(im, RT_MAP_ABS, x);
}

static struct rt_value *reciprocal(struct rt_import *im) {
    return rt_combined(im, RT_DIVIDE, rt_scalar(im, 1), rt_input(im, 0));
}

/* Before opset 7 an attribute said where the second operand begins. */
static struct rt_value *second_operand(struct rt_import *im) {
    int rank = rt_input(im, 0)->shape.rank;
    return rt_attribute(im, "axis")
               ? aligned(im, rt_input(im, 1), rt_axis(im, rt_integer(im, "axis", 0), rank), rank)
               : rt_input(im, 1);
}

static struct rt_value *arithmetic(struct rt_import *im) {
    return rt_combined(im, (enum rt_algorithm)im->variant, rt_input(im, 0), second_operand(im));
}

static struct rt_value *arithmetic_of_all(struct rt_import *im) {
    struct rt_value *result = rt_input(im, 0);
    for (size_t i = 1; i < im->node->n_input; i++)
        result = rt_combined(im, (enum rt_algorithm)im->variant, result, rt_input(im, i));
    return result;
}

static struct rt_value *mean(struct rt_import *im) {
    return rt_combined(im, RT_DIVIDE, arithmetic_of_all(im),
                       rt_scalar(im, (float)im->node->n_input));
}

static struct rt_value *power(struct rt_import *im) {
    struct rt_value *base = rt_input(im, 0), *exponent = second_operand(im);
    if (base->dtype == RT_F32 && exponent->shape.rank <= base->shape.rank &&
        rt_is_number(exponent, 2))
        return apply(im, RT_SQUARE, 0, 0, base);
    return RT_EMIT(im, rt_map(RT_MAP_POWER, base->dtype), base, exponent);
}

/* ---- Truth and types ---- */

static struct rt_value *test(struct rt_import *im) {
    return RT_EMIT(im, rt_map((enum rt_formula)im->variant, RT_BOOL), rt_input(im, 0),
                   second_operand(im));
}

static struct rt_value *reversed_test(struct rt_import *im) {
    return RT_EMIT(im, rt_map((enum rt_formula)im->variant, RT_BOOL), second_operand(im),
                   rt_input(im, 0));
}

static struct rt_value *where(struct rt_import *im) {
    return RT_EMIT(im, rt_map(RT_MAP_CHOOSE, rt_input(im, 1)->dtype), rt_input(im, 0),
                   rt_input(im, 1), rt_input(im, 2));
}

static struct rt_value *converted(struct rt_import *im, enum rt_dtype dtype) {
    struct rt_value *x = rt_input(im, 0);
    void *none = NULL;
    if (rt_shape_elements(&x->shape) == 0)
        return rt_new_constant(im, x->shape, dtype, &none);
    return x->dtype == dtype ? x : RT_EMIT(im, rt_map(RT_MAP_COPY, dtype), x);
}

static struct rt_value *cast(struct rt_import *im) {
    enum rt_dtype dtype = RT_F32;
    struct rt_error error;
    rt_require(im, rt_convert_dtype(rt_integer(im, "to", 0), &dtype, &error), "%s", error.message);
    return converted(im, dtype);
}

static struct rt_value *cast_like(struct rt_import *im) {
    return converted(im, rt_input(im, 1)->dtype);
}

#define OLD_BROADCAST "broadcast axis"

const struct rt_lowering rt_pointwise_lowerings[] = {
    {"Relu", plain_activation, .variant = RT_RELU},
    {"Sigmoid", plain_activation, .variant = RT_SIGMOID},
    {"Tanh", plain_activation, .variant = RT_TANH},
    {"Exp", plain_activation, .variant = RT_EXP},
    {"Sqrt", plain_activation, .variant = RT_SQRT},
    {"LeakyRelu", leaky_relu, .attributes = "alpha"},
    {"Elu", elu, .attributes = "alpha"},
    {"Selu", selu, .attributes = "alpha gamma"},
    {"Celu", celu, .attributes = "alpha"},
    {"HardSigmoid", hard_sigmoid, .attributes = "alpha beta"},
    {"HardSwish", .lower = hard_swish},
    {"Softsign", .lower = softsign},
    {"Mish", .lower = mish},
    {"ThresholdedRelu", thresholded_relu, .attributes = "alpha"},
    {"Gelu", gelu, .attributes = "approximate"},
    {"PRelu", .lower = prelu},
    {"Clip", clip, .attributes = "min max"},
    {"Softplus", formula_of_one, .variant = RT_MAP_SOFTPLUS},
    {"Erf", formula_of_one, .variant = RT_MAP_ERF},
    {"Log", formula_of_one, .variant = RT_MAP_LOG},
    {"Floor", formula_of_one, .variant = RT_MAP_FLOOR},
    {"Ceil", formula_of_one, .variant = RT_MAP_CEIL},
    {"Sin", formula_of_one, .variant = RT_MAP_SIN},
    {"Cos", formula_of_one, .variant = RT_MAP_COS},
    {"Not", formula_of_one, .variant = RT_MAP_NOT},
    {"Neg", .lower = negate},
    {"Abs", .lower = absolute},
    {"Reciprocal", .lower = reciprocal},
    {"Add", arithmetic, OLD_BROADCAST, RT_ADD},
    {"Sub", arithmetic, OLD_BROADCAST, RT_SUBTRACT},
    {"Mul", arithmetic, OLD_BROADCAST, RT_MULTIPLY},
    {"Div", arithmetic, OLD_BROADCAST, RT_DIVIDE},
    {"Pow", power, .attributes = OLD_BROADCAST},
    {"Sum", arithmetic_of_all, .variant = RT_ADD},
    {"Max", arithmetic_of_all, .variant = RT_MAXIMUM},
    {"Min", arithmetic_of_all, .variant = RT_MINIMUM},
    {"Mean", mean, .variant = RT_ADD},
    {"Equal", test, OLD_BROADCAST, RT_MAP_EQUAL},
    {"Less", test, OLD_BROADCAST, RT_MAP_LESS},
    {"LessOrEqual", test, .variant = RT_MAP_LESS_OR_EQUAL},
    {"Greater", reversed_test, OLD_BROADCAST, RT_MAP_LESS},
    {"GreaterOrEqual", reversed_test, .variant = RT_MAP_LESS_OR_EQUAL},
    {"And", test, OLD_BROADCAST, RT_MAP_AND},
    {"Or", test, OLD_BROADCAST, RT_MAP_OR},
    {"Where", .lower = where},
    {"Cast", cast, .attributes = "to saturate"},
    {"CastLike", cast_like, .attributes = "saturate"},
    {0},
};
