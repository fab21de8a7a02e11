/* Gives each thread a cache of its own, so that no two threads ever hold the same primitive. The
 * generated code behind equal primitives is still shared, through oneDNN's own cache. */
#include "runtime/dnnl/cache.h"

#include <pthread.h>

static _Thread_local struct rt_cache cache;
static pthread_key_t clear_at_exit;

static void clear(void *thread_cache) {
    rt_cache_clear(thread_cache);
}

static void create_key(void) {
    if (pthread_key_create(&clear_at_exit, clear) != 0)
        rt_die("no thread-specific key is left for the primitive cache");
}

struct rt_primitive *rt_primitive_for(const struct rt_kernel *kernel,
                                      const struct rt_weights_key *weights,
                                      struct rt_error *error) {
    if (cache.count == 0) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, create_key);
        pthread_setspecific(clear_at_exit, &cache);
    }
    return rt_cache_get(&cache, kernel, weights, error);
}
