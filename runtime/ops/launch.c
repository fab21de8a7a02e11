/* From a running operation to a kernel. */
#include "runtime/ndarray/chunk.h"
#include "runtime/ops/operator.h"

#include <racebench/annotate.h>

#include <string.h>

void rt_kernel_init(struct rt_kernel *kernel, enum rt_kernel_kind kind,
                    const struct rt_call *call) {
    memset(kernel, 0, offsetof(struct rt_kernel, inputs) + call->count * sizeof *kernel->inputs);
    kernel->kind = kind;
    kernel->params = call->op.params;
    kernel->input_count = (int)call->count;
    if (!RT_IS_EXPLORED)
        kernel->helpers = call->output.chunk->runtime->helpers;
    for (size_t i = 0; i < call->count; i++)
        kernel->inputs[i] = rt_array_tensor(&call->inputs[i]);
    kernel->output.shape = call->output.shape;
    kernel->output.dtype = call->output.dtype;
}

void rt_kernel_keep_layout(struct rt_kernel *kernel) {
    struct rt_tensor *input = &kernel->inputs[0];
    kernel->output.layout = input->layout = rt_layout_unless_padded(input->layout, &input->shape);
}

void rt_kernel_want_plain(struct rt_kernel *kernel, int first) {
    for (int i = first; i < kernel->input_count; i++)
        kernel->inputs[i].layout = RT_PLAIN;
}

static struct rt_operand operand_of(const struct rt_array *array, const void *data) {
    return (struct rt_operand){array->shape, array->dtype, (void *)data};
}

static bool run_loop(const struct rt_call *call, const void *const data[], void *result,
                     struct rt_error *error) {
    struct rt_operand inputs[RT_MAX_INPUTS], output = operand_of(&call->output, result);
    struct rb_range ranges[RT_MAX_INPUTS + 1] = {{result, rt_array_bytes(&call->output), true}};
    for (size_t i = 0; i < call->count; i++) {
        inputs[i] = operand_of(&call->inputs[i], data[i]);
        ranges[i + 1] = (struct rb_range){data[i], rt_array_bytes(&call->inputs[i]), false};
    }
    rb_opaque_begin(call->op.type->name, ranges, call->count + 1);
    bool succeeded = call->op.type->loop(&call->op, inputs, call->count, &output, error);
    rb_opaque_end();
    return succeeded;
}

static bool run(const struct rt_kernel *kernel, const struct rt_call *call,
                const struct rt_weights_key *weights, const void *const inputs[], void *output,
                struct rt_error *error) {
    if (kernel->kind == RT_KERNEL_LOOP)
        return run_loop(call, inputs, output, error);
    const void *addend = kernel->accumulates ? inputs[RT_ADDEND_INPUT] : NULL;
    if (addend && addend != output)
        memmove(output, addend, rt_tensor_bytes(&kernel->output));
    return rt_kernel_run(kernel, weights, inputs, output, error);
}

/* An addend is no input of the kernel's. */
static bool can_write_directly(const struct rt_kernel *kernel, const struct rt_call *call) {
    for (int i = 0; i < kernel->input_count; i++)
        if (call->inputs[i].chunk == call->output.chunk)
            return false;
    return !call->output.partial;
}

static bool run_and_store(const struct rt_kernel *kernel, const struct rt_call *call,
                          const void *const inputs[], struct rt_error *error) {
    struct rt_weights_key weights = {0};
    if (rt_kernel_packs_weights(kernel))
        rt_weights_key_of(&call->inputs[RT_WEIGHTS_INPUT], &weights);
    if (can_write_directly(kernel, call)) {
        void *output = rt_array_overwrite(&call->output, kernel->output.layout, error);
        return output && run(kernel, call, &weights, inputs, output, error);
    }
    struct rt_pool *pool = call->output.chunk->runtime->pool;
    struct rt_block *staged =
        rt_pool_take(pool, rt_tensor_bytes(&kernel->output), "a staged output", error);
    bool stored = staged && run(kernel, call, &weights, inputs, staged->data, error) &&
                  rt_array_store(&call->output, kernel->output.layout, staged->data, error);
    rt_pool_give(pool, staged);
    return stored;
}

bool rt_launch(const struct rt_kernel *kernel, const struct rt_call *call, struct rt_error *error) {
    struct rt_buffer buffers[RT_MAX_INPUTS];
    const void *inputs[RT_MAX_INPUTS] = {0};
    size_t opened = 0;
    for (; opened < call->count; opened++) {
        enum rt_layout layout = kernel->inputs[opened].layout;
        if (!rt_array_open(&call->inputs[opened], layout, &buffers[opened], error))
            break;
        inputs[opened] = buffers[opened].data;
    }
    bool succeeded = opened == call->count && run_and_store(kernel, call, inputs, error);
    for (size_t i = 0; i < opened; i++)
        rt_buffer_close(&call->inputs[i], &buffers[i]);
    return succeeded;
}

bool rt_forward_loop(const struct rt_call *call, struct rt_error *error) {
    struct rt_kernel kernel;
    rt_kernel_init(&kernel, RT_KERNEL_LOOP, call);
    rt_kernel_want_plain(&kernel, 0);
    return rt_launch(&kernel, call, error);
}
