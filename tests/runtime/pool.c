#include "runtime/ndarray/pool.h"
#include "tests/runtime/support.h"

#include <string.h>

static struct rt_pool *pool;

static void create(void) {
    pool = rt_pool_create();
}

static void destroy(void) {
    rt_pool_destroy(pool);
}

TestSuite(pool, .init = create, .fini = destroy);

static struct rt_block *take(size_t size) {
    struct rt_block *block = rt_pool_take(pool, size, "a test", &error);
    must(block);
    return block;
}

Test(pool, the_last_block_freed_is_the_first_handed_out) {
    struct rt_block *first = take(1000);
    struct rt_block *second = take(1000);
    rt_pool_give(pool, first);
    rt_pool_give(pool, second);
    struct rt_block *larger = take(1025);
    cr_expect(larger != first && larger != second);
    cr_expect_eq(take(1024), second);
    cr_expect_eq(take(513), first);
    rt_pool_give(pool, first);
    rt_pool_give(pool, second);
    rt_pool_give(pool, larger);
}

Test(pool, blocks_are_aligned_and_never_overlap) {
    enum { LIVE = 16 };
    struct rt_block *blocks[LIVE] = {0};
    size_t sizes[LIVE] = {0};
    for (int round = 0; round < 2000; round++) {
        int slot = draw(0, LIVE - 1);
        for (size_t i = 0; i < sizes[slot]; i++)
            if (((char *)blocks[slot]->data)[i] != slot)
                cr_assert_fail("byte %zu of a block of %zu was overwritten", i, sizes[slot]);
        rt_pool_give(pool, blocks[slot]);
        sizes[slot] = (size_t)draw(1, 1 << draw(1, 12));
        blocks[slot] = take(sizes[slot]);
        must((uintptr_t)blocks[slot]->data % 64 == 0);
        memset(blocks[slot]->data, slot, sizes[slot]);
    }
    for (int slot = 0; slot < LIVE; slot++)
        rt_pool_give(pool, blocks[slot]);
}

Test(pool, an_impossible_size_is_an_error) {
    must_fail(rt_pool_take(pool, (size_t)1 << 60, "the weights", &error),
              "out of memory for the 1152921504606846976 bytes of the weights");
}
