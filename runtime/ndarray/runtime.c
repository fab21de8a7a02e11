/* The lifetime of a runtime. */
#include "runtime/dnnl/kernel.h"
#include "runtime/ndarray/chunk.h"

#include <stdlib.h>
#include <string.h>

struct rt_kept {
    struct rt_kept *next;
    char text[];
};

struct rt_runtime *rt_runtime_create_with(struct rt_options options) {
    struct rt_runtime *runtime = rt_allocate(1, sizeof *runtime);
    runtime->engine =
        (options.polls ? rt_engine_create_polling : rt_engine_create)(options.workers);
    runtime->pool = rt_pool_create();
    if (!RT_IS_EXPLORED && options.kernel_threads > 1)
        runtime->helpers = (int)options.kernel_threads - 1;
    if (!RT_IS_EXPLORED && options.chooses_layouts)
        runtime->image_layout = rt_kernel_fastest_layout();
    return runtime;
}

struct rt_runtime *rt_runtime_create(unsigned workers) {
    return rt_runtime_create_with((struct rt_options){.workers = workers});
}

void rt_runtime_destroy(struct rt_runtime *runtime) {
    rt_engine_destroy(runtime->engine);
    rt_pool_destroy(runtime->pool);
    for (struct rt_kept *kept = runtime->kept, *next; kept; kept = next) {
        next = kept->next;
        free(kept);
    }
    free(runtime);
}

const char *rt_runtime_keep(struct rt_runtime *runtime, const char *text) {
    size_t size = strlen(text) + 1;
    struct rt_kept *kept = rt_allocate(1, sizeof *kept + size);
    kept->next = __atomic_exchange_n(&runtime->kept, kept, __ATOMIC_RELAXED);
    return memcpy(kept->text, text, size);
}
