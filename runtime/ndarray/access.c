/* Reading and writing a chunk's bytes from inside an operation. */
#include "runtime/dnnl/kernel.h"
#include "runtime/ndarray/chunk.h"

#include <racebench/annotate.h>

#include <string.h>

struct rt_tensor rt_array_tensor(const struct rt_array *array) {
    const struct rt_tensor *stored = &array->chunk->stored;
    enum rt_layout layout = stored->layout;
    if (layout != RT_PLAIN && (array->partial || array->dtype != stored->dtype ||
                               !rt_shape_equal(&array->shape, &stored->shape)))
        layout = RT_PLAIN;
    return (struct rt_tensor){array->shape, array->dtype, layout};
}

void rt_buffer_close(const struct rt_array *array, const struct rt_buffer *buffer) {
    if (buffer->copy)
        rt_pool_give(array->chunk->runtime->pool, buffer->copy);
}

bool rt_buffer_reorder(struct rt_pool *pool, const struct rt_tensor *from, const void *data,
                       enum rt_layout layout, struct rt_buffer *buffer, struct rt_error *error) {
    struct rt_tensor to = {from->shape, from->dtype, layout};
    struct rt_block *copy = rt_pool_take(pool, rt_tensor_bytes(&to), "a reordered copy", error);
    if (!copy || !rt_kernel_reorder(from, data, &to, copy->data, error)) {
        rt_pool_give(pool, copy);
        return false;
    }
    *buffer = (struct rt_buffer){copy->data, copy};
    return true;
}

bool rt_array_open(const struct rt_array *array, enum rt_layout layout, struct rt_buffer *buffer,
                   struct rt_error *error) {
    if (array->offset + rt_array_bytes(array) > array->chunk->filled)
        return rt_fail(error, "%s is read before it is written", array->chunk->name);
    if (layout == RT_PLAIN)
        return rt_array_open_plain(array, buffer, error);

    struct rt_tensor present = rt_array_tensor(array);
    struct rt_buffer source = {array->chunk->block->data, NULL};
    if (present.layout == layout) {
        *buffer = source;
        return true;
    }
    if (present.layout == RT_PLAIN && !rt_array_open_plain(array, &source, error))
        return false;
    struct rt_pool *pool = array->chunk->runtime->pool;
    bool reordered = rt_buffer_reorder(pool, &present, source.data, layout, buffer, error);
    rt_buffer_close(array, &source);
    return reordered;
}

bool rt_chunk_make_plain(struct rt_chunk *chunk, const struct rt_tensor *from,
                         struct rt_error *error) {
    struct rt_pool *pool = chunk->runtime->pool;
    struct rt_tensor to = {from->shape, from->dtype, RT_PLAIN};
    struct rt_buffer plain;
    if (!rt_buffer_reorder(pool, from, chunk->block->data, RT_PLAIN, &plain, error))
        return false;
    memcpy(chunk->block->data, plain.data, rt_tensor_bytes(&to));
    chunk->stored.layout = RT_PLAIN;
    rt_pool_give(pool, plain.copy);
    return true;
}

static char *storage_of(struct rt_chunk *chunk, struct rt_error *error) {
    if (!chunk->block)
        chunk->block = rt_pool_take(chunk->runtime->pool, chunk->size, chunk->name, error);
    return chunk->block ? chunk->block->data : NULL;
}

bool rt_array_name_contents(const struct rt_array *array, const char *name,
                            struct rt_error *error) {
    char *storage = storage_of(array->chunk, error);
    if (storage)
        rb_name_buffer(storage + array->offset, rt_array_bytes(array), name);
    return storage != NULL;
}

void *rt_array_overwrite(const struct rt_array *array, enum rt_layout layout,
                         struct rt_error *error) {
    struct rt_chunk *chunk = array->chunk;
    void *storage = storage_of(chunk, error);
    if (storage) {
        chunk->stored = (struct rt_tensor){array->shape, array->dtype, layout};
        chunk->filled = rt_array_bytes(array);
    }
    return storage;
}

/* A slice is a run of bytes only in a plain chunk. What nobody has written yet becomes zero. */
static void *open_slice(const struct rt_array *array, struct rt_error *error) {
    struct rt_chunk *chunk = array->chunk;
    char *storage = storage_of(chunk, error);
    if (!storage)
        return NULL;
    if (chunk->stored.layout != RT_PLAIN && !rt_chunk_make_plain(chunk, &chunk->stored, error))
        return NULL;
    memset(storage + chunk->filled, 0, chunk->size - chunk->filled);
    chunk->filled = chunk->size;
    return storage + array->offset;
}

bool rt_array_store(const struct rt_array *array, enum rt_layout layout, const void *data,
                    struct rt_error *error) {
    struct rt_tensor from = {array->shape, array->dtype, layout};
    struct rt_tensor to = {array->shape, array->dtype, array->partial ? RT_PLAIN : layout};
    void *place =
        array->partial ? open_slice(array, error) : rt_array_overwrite(array, layout, error);
    return place && rt_kernel_reorder(&from, data, &to, place, error);
}
