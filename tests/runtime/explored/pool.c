#include "runtime/ndarray/pool.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <racebench/criterion.h>

static struct rt_pool *pool;

TestSuite(pool, .timeout = 600);

static void *take_and_give(void *mark) {
    for (int round = 0; round < 2; round++) {
        struct rt_error error;
        struct rt_block *block = rt_pool_take(pool, sizeof mark, "block", &error);
        cr_assert_not_null(block, "%s", error.message);
        void *volatile *slot = block->data;
        *slot = mark;
        cr_assert_eq(*slot, mark, "two threads hold one block");
        rt_pool_give(pool, block);
    }
    return NULL;
}

Test(pool, a_block_has_one_holder_at_a_time) {
    rb_explore(250);
    pool = rt_pool_create();
    pthread_t other;
    pthread_create(&other, NULL, take_and_give, pool);
    take_and_give(&pool);
    pthread_join(other, NULL);
    rt_pool_destroy(pool);
}
