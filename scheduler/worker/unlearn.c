#include "scheduler/worker/unlearn.h"

#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/worker/work.h"

/* Shared: all as it was before the first child of this schedule learned. */
static struct earlier {
    struct rb_block_memory block;
    uint64_t exhausted_searches;
    char searches[];
} * earlier;

static RB_TRAVELS uint64_t copied_searches; /* a bit for each */

static char *copy_of(uint32_t search) {
    return earlier->searches + search * rb_strategy->memory_size;
}

bool rb_can_unlearn(void) {
    return rb_strategy && rb_strategy->memory_size <= RB_MIB;
}

void rb_unlearn_init(void) {
    if (rb_can_unlearn())
        earlier =
            rb_reserve_shared(sizeof *earlier + (rb_last_search + 1) * rb_strategy->memory_size);
}

void rb_prepare_to_unlearn(uint32_t search) {
    if (!rb_can_unlearn() || copied_searches >> search & 1)
        return;
    if (!copied_searches) {
        earlier->block = *rb_block_memory;
        earlier->exhausted_searches = rb_work->exhausted_searches;
    }
    memcpy(copy_of(search), rb_search_memory(search), rb_strategy->memory_size);
    copied_searches |= UINT64_C(1) << search;
}

void rb_unlearn(void) {
    if (!copied_searches)
        return;
    /* These two say why the seed runs again. */
    earlier->block.haste = rb_block_memory->haste;
    earlier->block.coarse = rb_block_memory->coarse;
    *rb_block_memory = earlier->block;
    rb_work->exhausted_searches = earlier->exhausted_searches;
    for (uint32_t search = 0; search <= rb_last_search; search++)
        if (copied_searches >> search & 1)
            memcpy(rb_search_memory(search), copy_of(search), rb_strategy->memory_size);
}
