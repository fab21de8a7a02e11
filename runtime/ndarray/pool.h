/* Storage for tensors. A freed block waits for the next request of its size class, and the last one
 * freed is the first handed out, while it is still in the CPU's cache. Any thread may call. */
#ifndef RUNTIME_NDARRAY_POOL_H
#define RUNTIME_NDARRAY_POOL_H

#include "runtime/base/error.h"

/* Free blocks beyond this many bytes go back to the system. */
enum { RT_POOL_IDLE_BYTES = 1 << 30 };

struct rt_pool;

struct rt_block {
    void *data; /* aligned for any vector instruction */
    unsigned size_class;
    struct rt_block *next;
};

struct rt_pool *rt_pool_create(void);

/* Every block must have been given back. */
void rt_pool_destroy(struct rt_pool *pool);

/* A block of at least `size` bytes, with any contents. `name` labels it in racebench's reports. */
struct rt_block *rt_pool_take(struct rt_pool *pool, size_t size, const char *name,
                              struct rt_error *error);

/* Accepts NULL. */
void rt_pool_give(struct rt_pool *pool, struct rt_block *block);

#endif
