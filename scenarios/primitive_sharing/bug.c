/* Replaces runtime/dnnl/thread_cache.c. One cache serves all threads. The lock guards the lookup,
 * but not the memory objects and the scratchpad of the primitive that it returns.
 *
 *   worker 1                           worker 2
 *   points the memory objects at
 *   its image and its output
 *                                      points them at its own
 *   executes, and fills worker 2's
 *   output instead of its own
 */
#include "runtime/dnnl/cache.h"

#include <pthread.h>

static struct rt_cache cache;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct rt_primitive *rt_primitive_for(const struct rt_kernel *kernel,
                                      const struct rt_weights_key *weights,
                                      struct rt_error *error) {
    pthread_mutex_lock(&lock);
    struct rt_primitive *primitive = rt_cache_get(&cache, kernel, weights, error);
    pthread_mutex_unlock(&lock);
    return primitive;
}
