/* Size classes are powers of two. The slack costs address space only, as nothing touches it. */
#include "runtime/ndarray/pool.h"

#include <racebench/annotate.h>

#include <pthread.h>
#include <stdlib.h>

enum { ALIGNMENT = 64, SIZE_CLASSES = 32 };

struct rt_pool {
    pthread_mutex_t lock; /* guards all below */
    size_t idle_bytes;
    struct rt_block *idle[SIZE_CLASSES];
};

static size_t capacity_of(unsigned size_class) {
    return (size_t)ALIGNMENT << size_class;
}

static void free_block(struct rt_block *block) {
    free(block->data);
    free(block);
}

struct rt_pool *rt_pool_create(void) {
    struct rt_pool *pool = rt_allocate(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void rt_pool_destroy(struct rt_pool *pool) {
    for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        for (struct rt_block *block = pool->idle[size_class], *next; block; block = next) {
            next = block->next;
            free_block(block);
        }
    }
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static struct rt_block *reuse_block(struct rt_pool *pool, unsigned size_class) {
    pthread_mutex_lock(&pool->lock);
    struct rt_block *block = pool->idle[size_class];
    if (block) {
        pool->idle[size_class] = block->next;
        pool->idle_bytes -= capacity_of(size_class);
    }
    pthread_mutex_unlock(&pool->lock);
    return block;
}

static struct rt_block *obtain_block(struct rt_pool *pool, unsigned size_class) {
    struct rt_block *block = reuse_block(pool, size_class);
    if (block)
        return block;
    void *data = aligned_alloc(ALIGNMENT, capacity_of(size_class));
    if (!data)
        return NULL;
    block = rt_allocate(1, sizeof *block);
    block->data = data;
    block->size_class = size_class;
    return block;
}

struct rt_block *rt_pool_take(struct rt_pool *pool, size_t size, const char *name,
                              struct rt_error *error) {
    unsigned size_class = 0;
    while (size_class < SIZE_CLASSES && capacity_of(size_class) < size)
        size_class++;
    struct rt_block *block = size_class < SIZE_CLASSES ? obtain_block(pool, size_class) : NULL;
    if (!block) {
        rt_error_set(error, "out of memory for the %zu bytes of %s", size, name);
        return NULL;
    }
    rb_pool_take(block->data, size, capacity_of(size_class));
    rb_name_buffer(block->data, size, name);
    return block;
}

void rt_pool_give(struct rt_pool *pool, struct rt_block *block) {
    if (!block)
        return;
    size_t capacity = capacity_of(block->size_class);
    rb_pool_give(block->data, capacity);
    pthread_mutex_lock(&pool->lock);
    bool keep = pool->idle_bytes + capacity <= RT_POOL_IDLE_BYTES;
    if (keep) {
        block->next = pool->idle[block->size_class];
        pool->idle[block->size_class] = block;
        pool->idle_bytes += capacity;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!keep)
        free_block(block);
}
