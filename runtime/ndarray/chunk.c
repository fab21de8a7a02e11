/* The lifetime of chunks. */
#include "runtime/ndarray/chunk.h"

#include <stdlib.h>

struct rt_chunk *rt_chunk_create(struct rt_runtime *runtime, const char *name, size_t size) {
    static atomic_uint_fast64_t next_id = 1;
    struct rt_chunk *chunk = rt_allocate(1, sizeof *chunk);
    atomic_init(&chunk->references, 1);
    chunk->runtime = runtime;
    chunk->var = rt_var_create();
    chunk->name = name;
    chunk->id = atomic_fetch_add_explicit(&next_id, 1, memory_order_relaxed);
    chunk->size = size;
    return chunk;
}

void rt_chunk_retain(struct rt_chunk *chunk) {
    atomic_fetch_add_explicit(&chunk->references, 1, memory_order_relaxed);
}

bool rt_chunk_try_retain(struct rt_chunk *chunk) {
    unsigned seen = atomic_load_explicit(&chunk->references, memory_order_relaxed);
    while (seen > 0)
        if (atomic_compare_exchange_weak_explicit(&chunk->references, &seen, seen + 1,
                                                  memory_order_relaxed, memory_order_relaxed))
            return true;
    return false;
}

static void free_chunk(void *resource) {
    struct rt_chunk *chunk = resource;
    rt_pool_give(chunk->runtime->pool, chunk->block);
    free(chunk);
}

void rt_chunk_release(struct rt_chunk *chunk) {
    if (atomic_fetch_sub_explicit(&chunk->references, 1, memory_order_acq_rel) == 1)
        rt_var_delete(chunk->runtime->engine, chunk->var, free_chunk, chunk);
}

void rt_chunk_push_update(struct rt_chunk *chunk, bool (*run)(void *, struct rt_error *),
                          const void *argument, size_t argument_size) {
    struct rt_task task = {.run = run,
                           .argument = argument,
                           .argument_size = argument_size,
                           .reads = &chunk->var,
                           .read_count = 1,
                           .writes = &chunk->var,
                           .write_count = 1};
    rt_engine_push(chunk->runtime->engine, &task);
}
