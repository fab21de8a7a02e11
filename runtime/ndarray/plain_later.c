/* The lasting conversion that a reader asks for. It queues behind whatever has been pushed in the
 * meantime, so the chunk may hold another array by the time that it runs. The version tells. */
#include "runtime/ndarray/chunk.h"

struct conversion {
    struct rt_chunk *chunk;
    struct rt_tensor from;
    uint64_t version;
};

static bool convert(void *argument, struct rt_error *error) {
    const struct conversion *conversion = argument;
    struct rt_chunk *chunk = conversion->chunk;
    if (rt_var_version(chunk->var) == conversion->version)
        rt_chunk_make_plain(chunk, &conversion->from, error);
    return true; /* a failed conversion leaves the contents as they were */
}

void rt_chunk_make_plain_later(struct rt_chunk *chunk) {
    if (!rt_chunk_try_retain(chunk))
        return;
    struct conversion conversion = {chunk, chunk->stored, rt_var_version(chunk->var)};
    rt_chunk_push_update(chunk, convert, &conversion, sizeof conversion);
    rt_chunk_release(chunk);
}
