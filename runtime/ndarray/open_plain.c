/* Gives a reader plain data. Other readers may be using the chunk, so this one gets a private copy,
 * and the lasting conversion is left to an operation that writes the chunk's variable. */
#include "runtime/ndarray/chunk.h"

bool rt_array_open_plain(const struct rt_array *array, struct rt_buffer *buffer,
                         struct rt_error *error) {
    struct rt_chunk *chunk = array->chunk;
    struct rt_tensor stored = chunk->stored;
    *buffer = (struct rt_buffer){chunk->block->data, NULL};
    if (stored.layout != RT_PLAIN) {
        if (!rt_buffer_reorder(chunk->runtime->pool, &stored, buffer->data, RT_PLAIN, buffer,
                               error))
            return false;
        rt_chunk_make_plain_later(chunk);
    }
    buffer->data = (char *)buffer->data + array->offset;
    return true;
}
