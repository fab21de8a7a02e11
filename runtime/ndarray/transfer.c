/* Moving values between an array and the caller. The copy is itself an operation: after a mere
 * wait, a conversion could start while the caller was still copying. */
#include "runtime/dnnl/kernel.h"
#include "runtime/ndarray/chunk.h"

struct transfer {
    const struct rt_array *array;
    void *destination;
    const void *source;
};

static bool copy_out(void *argument, struct rt_error *error) {
    const struct transfer *transfer = argument;
    const struct rt_array *array = transfer->array;
    struct rt_tensor from = rt_array_tensor(array);
    struct rt_tensor to = {from.shape, from.dtype, RT_PLAIN};
    struct rt_buffer buffer;
    if (!rt_array_open(array, from.layout, &buffer, error))
        return false;
    bool copied = rt_kernel_reorder(&from, buffer.data, &to, transfer->destination, error);
    rt_buffer_close(array, &buffer);
    return copied;
}

static bool copy_in(void *argument, struct rt_error *error) {
    const struct transfer *transfer = argument;
    return rt_array_store(transfer->array, RT_PLAIN, transfer->source, error);
}

static bool copy_state(void *argument, struct rt_error *error) {
    (void)error;
    const struct transfer *transfer = argument;
    const struct rt_chunk *chunk = transfer->array->chunk;
    struct rt_array_state *state = transfer->destination;
    *state = (struct rt_array_state){chunk->stored.layout, rt_var_version(chunk->var)};
    return true;
}

static bool run_transfer(bool (*run)(void *, struct rt_error *), struct transfer transfer,
                         struct rt_error *error) {
    struct rt_chunk *chunk = transfer.array->chunk;
    bool writes = run == copy_in;
    struct rt_task task = {.run = run,
                           .argument = &transfer,
                           .argument_size = sizeof transfer,
                           .reads = &chunk->var,
                           .read_count = !writes || transfer.array->partial,
                           .writes = &chunk->var,
                           .write_count = writes};
    return rt_engine_run(chunk->runtime->engine, &task, error);
}

static bool check_size(const struct rt_array *array, size_t size, struct rt_error *error) {
    return size == rt_array_bytes(array) ||
           rt_fail(error, "%s holds %zu bytes (%s of %s), not %zu", array->chunk->name,
                   rt_array_bytes(array), RT_SHAPE_TEXT(&array->shape), rt_dtype_name(array->dtype),
                   size);
}

bool rt_array_read(const struct rt_array *array, void *values, size_t size,
                   struct rt_error *error) {
    return check_size(array, size, error) &&
           run_transfer(copy_out, (struct transfer){.array = array, .destination = values}, error);
}

bool rt_array_write(const struct rt_array *array, const void *values, size_t size,
                    struct rt_error *error) {
    return check_size(array, size, error) &&
           run_transfer(copy_in, (struct transfer){.array = array, .source = values}, error);
}

bool rt_array_inspect(const struct rt_array *array, struct rt_array_state *state,
                      struct rt_error *error) {
    return run_transfer(copy_state, (struct transfer){.array = array, .destination = state}, error);
}
