/* The map and the reduction, which compute with elements of any type. */
#include "runtime/ops/operator.h"

static bool infer_map(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                      struct rt_shape *output, struct rt_error *error) {
    enum rt_formula formula = op->mapping.formula;
    if ((unsigned)formula > RT_MAP_CHOOSE || count != rt_formula_arity(formula))
        return rt_fail(error, "%d is not a formula of %zu inputs", (int)formula, count);
    *output = inputs[0];
    for (size_t i = 1; i < count; i++)
        if (!rt_broadcast_shape(output, &inputs[i], error))
            return false;
    return true;
}

static bool map(const struct rt_op *op, const struct rt_operand inputs[], size_t count,
                const struct rt_operand *output, struct rt_error *error) {
    (void)count;
    return rt_loop_map(op->mapping.formula, inputs, output, error);
}

static bool infer_reduce(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                         struct rt_shape *output, struct rt_error *error) {
    (void)count;
    enum rt_formula formula = op->mapping.formula;
    if (formula != RT_MAP_ADD && formula != RT_MAP_MULTIPLY && formula != RT_MAP_MAXIMUM &&
        formula != RT_MAP_MINIMUM)
        return rt_fail(error, "formula %d is no sum, product, maximum or minimum", (int)formula);
    *output = inputs[0];
    if (op->mapping.axes >> output->rank)
        return rt_check_axis(31 - __builtin_clz(op->mapping.axes), output, error);
    for (int axis = 0; axis < output->rank; axis++)
        if (op->mapping.axes >> axis & 1)
            output->dims[axis] = 1;
    return true;
}

static bool reduce(const struct rt_op *op, const struct rt_operand inputs[], size_t count,
                   const struct rt_operand *output, struct rt_error *error) {
    (void)count, (void)error;
    rt_loop_reduce(op->mapping.formula, inputs, output);
    return true;
}

struct rt_op rt_map(enum rt_formula formula, enum rt_dtype output) {
    static const struct rt_operator type = {.name = "map",
                                            .min_inputs = 1,
                                            .max_inputs = 3,
                                            .infer_shape = infer_map,
                                            .infer_type = rt_infer_chosen_type,
                                            .forward = rt_forward_loop,
                                            .loop = map};
    return (struct rt_op){.type = &type, .dtype = output, .mapping.formula = formula};
}

struct rt_op rt_reduce(enum rt_formula formula, unsigned axes) {
    static const struct rt_operator type = {.name = "reduce",
                                            .min_inputs = 1,
                                            .max_inputs = 1,
                                            .infer_shape = infer_reduce,
                                            .infer_type = rt_infer_same_type,
                                            .forward = rt_forward_loop,
                                            .loop = reduce};
    return (struct rt_op){.type = &type, .mapping = {formula, axes}};
}
