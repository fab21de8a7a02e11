/* Takes the place of runtime/ndarray/pool.c, whose size classes would hide a buffer that is smaller
 * than oneDNN's idea of it. Here a canary follows the last byte that was asked for. */
#include "runtime/ndarray/pool.h"

#include <stdlib.h>
#include <string.h>

static const char canary[] = "Whoever changes these bytes has written past the end of a block.";

struct guarded_block {
    struct rt_block block;
    size_t size;
};

struct rt_pool *rt_pool_create(void) {
    return NULL;
}

void rt_pool_destroy(struct rt_pool *pool) {
    (void)pool;
}

struct rt_block *rt_pool_take(struct rt_pool *pool, size_t size, const char *name,
                              struct rt_error *error) {
    (void)pool, (void)name, (void)error;
    char *data = rt_reallocate(NULL, size + sizeof canary, 1);
    memset(data, 0xff, size); /* NaNs */
    memcpy(data + size, canary, sizeof canary);
    struct guarded_block *guarded = rt_allocate(1, sizeof *guarded);
    *guarded = (struct guarded_block){.block.data = data, .size = size};
    return &guarded->block;
}

void rt_pool_give(struct rt_pool *pool, struct rt_block *block) {
    (void)pool;
    if (!block)
        return;
    const struct guarded_block *guarded = (const struct guarded_block *)block;
    if (memcmp((char *)block->data + guarded->size, canary, sizeof canary) != 0)
        rt_die("a block of the pool was written past its end");
    free(block->data);
    free(block);
}
