/* A list in order of use. Walking all of it costs less than the smallest convolution. */
#include "runtime/dnnl/cache.h"

#include <stdlib.h>
#include <string.h>

struct rt_cache_entry {
    struct rt_cache_entry *next;
    struct rt_primitive *primitive;
    uint64_t owner, offset;
    struct rt_kernel kernel;
};

static size_t weight_bytes(const struct rt_kernel *kernel) {
    return rt_kernel_packs_weights(kernel) ? rt_tensor_bytes(&kernel->inputs[RT_WEIGHTS_INPUT]) : 0;
}

static void drop(struct rt_cache *cache, struct rt_cache_entry **link) {
    struct rt_cache_entry *entry = *link;
    *link = entry->next;
    cache->count--;
    cache->weight_bytes -= weight_bytes(&entry->kernel);
    rt_primitive_destroy(entry->primitive);
    free(entry);
}

static void make_room(struct rt_cache *cache, size_t bytes) {
    while (cache->most_recent && (cache->count == RT_CACHE_PRIMITIVES ||
                                  cache->weight_bytes + bytes > RT_CACHE_WEIGHT_BYTES)) {
        struct rt_cache_entry **oldest = &cache->most_recent;
        while ((*oldest)->next)
            oldest = &(*oldest)->next;
        drop(cache, oldest);
    }
}

static struct rt_cache_entry *unlink_match(struct rt_cache *cache, const struct rt_kernel *kernel,
                                           const struct rt_weights_key *weights) {
    for (struct rt_cache_entry **link = &cache->most_recent; *link; link = &(*link)->next) {
        struct rt_cache_entry *entry = *link;
        if (entry->kernel.kind == kernel->kind && entry->owner == weights->owner &&
            entry->offset == weights->offset &&
            memcmp(&entry->kernel, kernel, rt_kernel_size(kernel)) == 0) {
            *link = entry->next;
            return entry;
        }
    }
    return NULL;
}

static struct rt_cache_entry *create_entry(struct rt_cache *cache, const struct rt_kernel *kernel,
                                           const struct rt_weights_key *weights,
                                           struct rt_error *error) {
    size_t bytes = weight_bytes(kernel);
    make_room(cache, bytes);
    struct rt_cache_entry *entry = rt_allocate(1, sizeof *entry);
    memcpy(&entry->kernel, kernel, rt_kernel_size(kernel));
    entry->owner = weights->owner;
    entry->offset = weights->offset;
    entry->primitive = rt_primitive_create(&entry->kernel, error);
    if (!entry->primitive) {
        free(entry);
        return NULL;
    }
    cache->count++;
    cache->weight_bytes += bytes;
    return entry;
}

struct rt_primitive *rt_cache_get(struct rt_cache *cache, const struct rt_kernel *kernel,
                                  const struct rt_weights_key *weights, struct rt_error *error) {
    struct rt_cache_entry *entry = unlink_match(cache, kernel, weights);
    if (!entry)
        entry = create_entry(cache, kernel, weights, error);
    if (!entry)
        return NULL;
    entry->next = cache->most_recent;
    cache->most_recent = entry;
    return entry->primitive;
}

void rt_cache_clear(struct rt_cache *cache) {
    while (cache->most_recent)
        drop(cache, &cache->most_recent);
}
