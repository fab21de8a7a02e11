/* Primitives, and the cache that saves making them again. */
#ifndef RUNTIME_DNNL_CACHE_H
#define RUNTIME_DNNL_CACHE_H

#include "runtime/dnnl/signature.h"

/* A oneDNN primitive with its memory objects, its scratchpad and its packed weights. Running it
 * changes all three, so only one thread may use it at a time. */
struct rt_primitive;

/* `kernel` must outlive the primitive. */
struct rt_primitive *rt_primitive_create(const struct rt_kernel *kernel, struct rt_error *error);
void rt_primitive_destroy(struct rt_primitive *primitive);
bool rt_primitive_run(struct rt_primitive *primitive, uint64_t weights_version,
                      const void *const inputs[], void *output, struct rt_error *error);

/* A cache drops its least recently used primitives to stay within both limits. A deep network has
 * a few hundred distinct layers; the weights of a large one take a few hundred megabytes. */
enum { RT_CACHE_PRIMITIVES = 512, RT_CACHE_WEIGHT_BYTES = 1 << 30 };

/* All zero when empty. It has no lock. */
struct rt_cache {
    struct rt_cache_entry *most_recent;
    size_t count, weight_bytes;
};

/* Finds or makes the primitive. The cache owns it, and may drop it at the next call. */
struct rt_primitive *rt_cache_get(struct rt_cache *cache, const struct rt_kernel *kernel,
                                  const struct rt_weights_key *weights, struct rt_error *error);
void rt_cache_clear(struct rt_cache *cache);

/* As rt_cache_get, from the cache that serves the calling thread. */
struct rt_primitive *rt_primitive_for(const struct rt_kernel *kernel,
                                      const struct rt_weights_key *weights, struct rt_error *error);

#endif
