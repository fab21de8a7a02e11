/* Kernels that compute with elements of any type. They are general before they are fast: the heavy
 * work on f32 goes to oneDNN. */
#include "runtime/loops/loops.h"

#include <math.h>

enum { MOST_INPUTS = 3 };

/* NaN becomes 0, and whatever is too large the nearest that fits. */
static int64_t truncated(double value) {
    if (isnan(value))
        return 0;
    return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

int64_t rt_integer_at(const void *data, enum rt_dtype dtype, ptrdiff_t index) {
    switch (dtype) {
    case RT_F32:
        return truncated(((const float *)data)[index]);
    case RT_S32:
        return ((const int32_t *)data)[index];
    case RT_S8:
        return ((const int8_t *)data)[index];
    case RT_S64:
        return ((const int64_t *)data)[index];
    default:
        return ((const uint8_t *)data)[index];
    }
}

double rt_real_at(const void *data, enum rt_dtype dtype, ptrdiff_t index) {
    return dtype == RT_F32 ? ((const float *)data)[index]
                           : (double)rt_integer_at(data, dtype, index);
}

static void store_integer(const struct rt_operand *output, size_t index, int64_t value) {
    switch (output->dtype) {
    case RT_F32:
        ((float *)output->data)[index] = (float)value;
        break;
    case RT_S32:
        ((int32_t *)output->data)[index] = (int32_t)value;
        break;
    case RT_S64:
        ((int64_t *)output->data)[index] = value;
        break;
    default:
        ((uint8_t *)output->data)[index] = output->dtype == RT_BOOL ? value != 0 : (uint8_t)value;
    }
}

static void store_real(const struct rt_operand *output, size_t index, double value) {
    if (output->dtype == RT_F32)
        ((float *)output->data)[index] = (float)value;
    else
        store_integer(output, index, output->dtype == RT_BOOL ? value != 0 : truncated(value));
}

static double of_reals(enum rt_formula formula, double a, double b, double c) {
    switch (formula) {
    /* clang-format off */
    case RT_MAP_COPY:          return a;
    case RT_MAP_NEGATE:        return -a;
    case RT_MAP_ABS:           return fabs(a);
    case RT_MAP_NOT:           return a == 0;
    case RT_MAP_FLOOR:         return floor(a);
    case RT_MAP_CEIL:          return ceil(a);
    case RT_MAP_LOG:           return log(a);
    case RT_MAP_ERF:           return erf(a);
    case RT_MAP_SIN:           return sin(a);
    case RT_MAP_COS:           return cos(a);
    case RT_MAP_SOFTPLUS:      return fmax(a, 0) + log1p(exp(-fabs(a)));
    case RT_MAP_ADD:           return a + b;
    case RT_MAP_SUBTRACT:      return a - b;
    case RT_MAP_MULTIPLY:      return a * b;
    case RT_MAP_DIVIDE:        return a / b;
    case RT_MAP_MAXIMUM:       return a > b || isnan(a) ? a : b;
    case RT_MAP_MINIMUM:       return a < b || isnan(a) ? a : b;
    case RT_MAP_POWER:         return pow(a, b);
    case RT_MAP_EQUAL:         return a == b;
    case RT_MAP_LESS:          return a < b;
    case RT_MAP_LESS_OR_EQUAL: return a <= b;
    case RT_MAP_AND:           return a != 0 && b != 0;
    case RT_MAP_OR:            return a != 0 || b != 0;
    default:                   return a != 0 ? b : c;
        /* clang-format on */
    }
}

/* `b` is not 0 in a division. */
static int64_t of_integers(enum rt_formula formula, int64_t a, int64_t b, int64_t c) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (formula) {
    /* clang-format off */
    case RT_MAP_COPY:          return a;
    case RT_MAP_NEGATE:        return (int64_t)-x;
    case RT_MAP_ABS:           return a < 0 ? (int64_t)-x : a;
    case RT_MAP_ADD:           return (int64_t)(x + y);
    case RT_MAP_SUBTRACT:      return (int64_t)(x - y);
    case RT_MAP_MULTIPLY:      return (int64_t)(x * y);
    case RT_MAP_DIVIDE:        return b == -1 ? (int64_t)-x : a / b;
    case RT_MAP_MAXIMUM:       return a > b ? a : b;
    case RT_MAP_MINIMUM:       return a < b ? a : b;
    case RT_MAP_EQUAL:         return a == b;
    case RT_MAP_LESS:          return a < b;
    case RT_MAP_LESS_OR_EQUAL: return a <= b;
    case RT_MAP_CHOOSE:        return a ? b : c;
    default:                   return truncated(of_reals(formula, (double)a, (double)b, 0));
        /* clang-format on */
    }
}

/* An input, along the output's last axis. */
struct cursor {
    const void *data;
    enum rt_dtype dtype;
    ptrdiff_t start, stride;
};

static double real_of(struct cursor cursor, size_t step) {
    return rt_real_at(cursor.data, cursor.dtype, cursor.start + (ptrdiff_t)step * cursor.stride);
}

static int64_t integer_of(struct cursor cursor, size_t step) {
    return rt_integer_at(cursor.data, cursor.dtype, cursor.start + (ptrdiff_t)step * cursor.stride);
}

bool rt_loop_map(enum rt_formula formula, const struct rt_operand inputs[],
                 const struct rt_operand *output, struct rt_error *error) {
    struct rt_walk walks[MOST_INPUTS];
    struct cursor at[MOST_INPUTS];
    int last = output->shape.rank - 1;
    bool is_real = false;
    for (size_t k = 0; k < MOST_INPUTS; k++) {
        const struct rt_operand *input = &inputs[k < rt_formula_arity(formula) ? k : 0];
        walks[k] = rt_walk_broadcast(input->shape, output->shape);
        at[k] = (struct cursor){input->data, input->dtype, 0, walks[k].strides[last]};
        is_real |= input->dtype == RT_F32;
    }
    size_t length = (size_t)output->shape.dims[last], count = rt_shape_elements(&output->shape);
    for (size_t done = 0; done < count; done += length) {
        for (size_t k = 0; k < MOST_INPUTS; k++)
            at[k].start = rt_walk_at(&walks[k], done);
        for (size_t i = 0; is_real && i < length; i++)
            store_real(output, done + i,
                       of_reals(formula, real_of(at[0], i), real_of(at[1], i), real_of(at[2], i)));
        for (size_t i = 0; !is_real && i < length; i++) {
            int64_t b = integer_of(at[1], i);
            if (formula == RT_MAP_DIVIDE && b == 0)
                return rt_fail(error, "an integer is divided by 0");
            store_integer(output, done + i,
                          of_integers(formula, integer_of(at[0], i), b, integer_of(at[2], i)));
        }
    }
    return true;
}

void rt_loop_reduce(enum rt_formula formula, const struct rt_operand *input,
                    const struct rt_operand *output) {
    struct rt_walk kept = rt_walk_of(input->shape), combined = kept;
    kept.shape = output->shape;
    for (int axis = 0; axis < kept.shape.rank; axis++)
        combined.shape.dims[axis] /= kept.shape.dims[axis];
    int last = kept.shape.rank - 1;
    size_t length = (size_t)combined.shape.dims[last], terms = rt_shape_elements(&combined.shape);
    for (size_t i = 0, count = rt_shape_elements(&kept.shape); i < count; i++) {
        combined.offset = (int)rt_walk_at(&kept, i);
        struct cursor at = {input->data, input->dtype, combined.offset, 1};
        double real = real_of(at, 0);
        int64_t integer = integer_of(at, 0);
        for (size_t done = 0; done < terms; done += length) {
            at.start = rt_walk_at(&combined, done);
            for (size_t k = done == 0; k < length; k++)
                if (input->dtype == RT_F32)
                    real = of_reals(formula, real, real_of(at, k), 0);
                else
                    integer = of_integers(formula, integer, integer_of(at, k), 0);
        }
        if (input->dtype == RT_F32)
            store_real(output, i, real);
        else
            store_integer(output, i, integer);
    }
}
