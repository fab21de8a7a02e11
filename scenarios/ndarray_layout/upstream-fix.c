/* Replaces runtime/ndarray/plain_later.c. The conversion is a proper write, so nothing races. But
 * it asks only whether the chunk is still blocked, not whether it still holds the same array.
 *
 *   main                               a worker
 *   pushes a reader of the features
 *   pushes the next layer, whose
 *   output reuses their buffer
 *                                      runs the reader, which pushes the conversion
 *                                      runs the next layer
 *                                      converts its output as if it had the features' shape
 *   reads the next layer
 */
#include "runtime/ndarray/chunk.h"

struct conversion {
    struct rt_chunk *chunk;
    struct rt_tensor from;
};

static bool convert(void *argument, struct rt_error *error) {
    const struct conversion *conversion = argument;
    struct rt_chunk *chunk = conversion->chunk;
    if (chunk->stored.layout != RT_PLAIN)
        rt_chunk_make_plain(chunk, &conversion->from, error);
    return true; /* a failed conversion leaves the contents as they were */
}

void rt_chunk_make_plain_later(struct rt_chunk *chunk) {
    if (!rt_chunk_try_retain(chunk))
        return;
    struct conversion conversion = {chunk, chunk->stored};
    rt_chunk_push_update(chunk, convert, &conversion, sizeof conversion);
    rt_chunk_release(chunk);
}
