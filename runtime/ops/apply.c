/* From a caller's request to a pushed operation. */
#include "runtime/ndarray/chunk.h"
#include "runtime/ops/operator.h"

#include <racebench/annotate.h>

bool rt_op_check_arity(const struct rt_op *op, size_t count, struct rt_error *error) {
    const struct rt_operator *type = op->type;
    if (!type)
        return rt_fail(error, "an operator is empty; make it with a function such as rt_relu");
    if (rt_op_adds(op))
        return count == RT_ADDEND_INPUT + 1 ||
               rt_fail(error, "%s: with an addend it takes %d inputs, not %zu", type->name,
                       RT_ADDEND_INPUT + 1, count);
    if (count >= type->min_inputs && count <= type->max_inputs)
        return true;
    if (type->min_inputs == type->max_inputs)
        return rt_fail(error, "%s: takes %zu input%s, not %zu", type->name, type->min_inputs,
                       type->min_inputs == 1 ? "" : "s", count);
    return rt_fail(error, "%s: takes %zu to %zu inputs, not %zu", type->name, type->min_inputs,
                   type->max_inputs, count);
}

bool rt_op_infer_shape(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                       struct rt_shape *output, struct rt_error *error) {
    struct rt_tensor tensor = {.layout = op->layout};
    if (!op->type->infer_shape(op, inputs, count, &tensor.shape, error) ||
        !rt_tensor_check(&tensor, error))
        return rt_blame(error, op->type->name);
    *output = tensor.shape;
    return true;
}

bool rt_op_infer_type(const struct rt_op *op, const enum rt_dtype inputs[], size_t count,
                      enum rt_dtype *output, struct rt_error *error) {
    return op->type->infer_type(op, inputs, count, output, error) ||
           rt_blame(error, op->type->name);
}

bool rt_check_inputs(const struct rt_array *const inputs[], size_t count,
                     const struct rt_runtime *runtime, struct rt_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!inputs[i])
            return rt_fail(error, "input %zu is NULL", i);
        if (inputs[i]->chunk->runtime != runtime)
            return rt_fail(error, "input %zu belongs to another runtime", i);
    }
    return true;
}

static bool run_call(void *argument, struct rt_error *error) {
    const struct rt_call *call = argument;
    return call->op.type->forward(call, error) || rt_blame(error, call->op.type->name);
}

static bool run_named_call(void *argument, struct rt_error *error) {
    const struct rt_call *call = argument;
    rb_name_task(call->op.name);
    bool succeeded = (!call->op.output_name ||
                      rt_array_name_contents(&call->output, call->op.output_name, error)) &&
                     run_call(argument, error);
    rb_name_task(NULL);
    return succeeded || rt_blame(error, call->op.name);
}

void rt_call_push(const struct rt_call *call) {
    struct rt_chunk *output = call->output.chunk;
    struct rt_var *reads[RT_MAX_INPUTS + 2];
    size_t read_count = 0;
    for (size_t i = 0; i < call->count; i++)
        reads[read_count++] = call->inputs[i].chunk->var;
    if (call->output.partial)
        reads[read_count++] = output->var; /* the rest of the chunk lives on, error and all */
    if (call->op.state_var)
        reads[read_count++] = call->op.state_var;
    struct rt_task task = {
        .run = call->op.name ? run_named_call : run_call,
        .argument = call,
        .argument_size = offsetof(struct rt_call, inputs) + call->count * sizeof call->inputs[0],
        .reads = reads,
        .read_count = read_count,
        .writes = &output->var,
        .write_count = 1,
    };
    rt_engine_push(output->runtime->engine, &task);
}

/* Fills in all of the call but its output, and infers what that must be. */
static bool prepare(struct rt_call *call, const struct rt_op *op,
                    const struct rt_array *const inputs[], size_t count, struct rt_tensor *output,
                    struct rt_error *error) {
    if (!rt_op_check_arity(op, count, error))
        return false;
    if (!rt_check_inputs(inputs, count, inputs[0] ? inputs[0]->chunk->runtime : NULL, error))
        return rt_blame(error, op->type->name);
    struct rt_shape shapes[RT_MAX_INPUTS];
    enum rt_dtype dtypes[RT_MAX_INPUTS];
    for (size_t i = 0; i < count; i++) {
        call->inputs[i] = *inputs[i];
        shapes[i] = inputs[i]->shape;
        dtypes[i] = inputs[i]->dtype;
    }
    call->op = *op;
    call->count = count;
    output->layout = op->layout;
    return rt_op_infer_shape(op, shapes, count, &output->shape, error) &&
           rt_op_infer_type(op, dtypes, count, &output->dtype, error);
}

struct rt_array *rt_apply(struct rt_op op, const struct rt_array *const inputs[], size_t count,
                          struct rt_error *error) {
    struct rt_call call;
    struct rt_tensor tensor;
    if (!prepare(&call, &op, inputs, count, &tensor, error))
        return NULL;
    struct rt_array *output =
        rt_array_create(inputs[0]->chunk->runtime, op.type->name, &tensor, NULL, error);
    if (output) {
        call.output = *output;
        rt_call_push(&call);
    }
    return output;
}

bool rt_apply_into(const struct rt_array *output, struct rt_op op,
                   const struct rt_array *const inputs[], size_t count, struct rt_error *error) {
    struct rt_call call;
    struct rt_tensor tensor;
    if (!prepare(&call, &op, inputs, count, &tensor, error))
        return false;
    const char *name = op.type->name;
    if (!output)
        return rt_fail(error, "%s: the output is NULL", name);
    if (output->chunk->runtime != inputs[0]->chunk->runtime)
        return rt_fail(error, "%s: the output belongs to another runtime", name);
    if (!rt_shape_equal(&output->shape, &tensor.shape) || output->dtype != tensor.dtype)
        return rt_fail(error, "%s: the output must be %s of %s, not %s of %s", name,
                       RT_SHAPE_TEXT(&tensor.shape), rt_dtype_name(tensor.dtype),
                       RT_SHAPE_TEXT(&output->shape), rt_dtype_name(output->dtype));
    if (!output->partial && rt_tensor_bytes(&tensor) > output->chunk->size)
        return rt_fail(error, "%s: the padded layout needs %zu bytes, but the output has %zu", name,
                       rt_tensor_bytes(&tensor), output->chunk->size);
    call.output = *output;
    rt_call_push(&call);
    return true;
}
