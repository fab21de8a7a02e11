/* Replaces runtime/ndarray/open_plain.c. Converts the shared chunk in place, although the caller
 * only reads its variable and so has company.
 *
 *   worker 1                           worker 2
 *   finds the chunk blocked
 *                                      finds the chunk blocked
 *                                      reorders it and copies it back
 *   reorders the now plain values
 *   again, and copies that back
 */
#include "runtime/ndarray/chunk.h"

bool rt_array_open_plain(const struct rt_array *array, struct rt_buffer *buffer,
                         struct rt_error *error) {
    struct rt_chunk *chunk = array->chunk;
    struct rt_tensor stored = chunk->stored;
    *buffer = (struct rt_buffer){chunk->block->data, NULL};
    if (stored.layout != RT_PLAIN) {
        if (!rt_chunk_make_plain(chunk, &stored, error))
            return false;
    }
    buffer->data = (char *)buffer->data + array->offset;
    return true;
}
