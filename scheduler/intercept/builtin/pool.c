/* The annotations by which a program's own pool hands out pieces of a block. */
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/report/observe.h"

static bool is_checked(uintptr_t address) {
    return rb_self && address - RB_HEAP_BASE < RB_BY_HIDDEN_CODE * RB_HEAP_PART_SIZE &&
           address % RB_GRANULE == 0;
}

RB_EXPORT void rb_pool_take(const void *block, size_t size, size_t capacity) {
    uintptr_t start = (uintptr_t)block;
    if (!is_checked(start))
        return;
    rb_site site = RB_CALLER;
    if (rb_unlikely(rb_now.observed))
        rb_observe_site(site);
    rb_end_all_recency();
    rb_lift_canaries(start, capacity);
    rb_poison(start, rb_round_down(size, RB_GRANULE), RB_POISON_NONE);
    rb_poison_tail(start, size, capacity);
    struct rb_block *header = rb_block_at(start);
    if (header)
        header->allocated = rb_heap_event_now(rb_self, site);
}

RB_EXPORT void rb_pool_give(const void *block, size_t capacity) {
    uintptr_t start = (uintptr_t)block;
    if (!is_checked(start) || capacity == 0)
        return;
    rb_site site = RB_CALLER;
    rb_access_event(rb_self, RB_OP_FREE, start, capacity, site);
    if (*rb_poison_of(start) == RB_POISON_FREED)
        rb_report_double_free(rb_self, start, capacity, site);
    rb_check_range(rb_self, start, capacity, RB_WRITES | RB_FREES, site);
    rb_check_canaries(start, rb_poisoned_by(rb_first_poison(start, start + capacity)) - start,
                      site);
    rb_end_all_recency();
    rb_lift_canaries(start, capacity);
    rb_poison(start, capacity, RB_POISON_FREED);
    struct rb_block *header = rb_block_at(start);
    if (header)
        header->freed = rb_heap_event_now(rb_self, site);
}
