/* The table of objects against a plain array, as atomics on the heap come and go. */
#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/object.h"

#include <criterion/criterion.h>

enum { ATOMICS = 512, STEPS = 3000 };

static void come_and_go(size_t stride) {
    rb_objects_forget();
    struct rb_object *made[ATOMICS] = {0};
    uint64_t generator = stride;
    for (uint32_t step = 1; step <= STEPS; step++) {
        uint32_t first = rb_draw_below(&generator, ATOMICS);
        if (rb_draw_below(&generator, 8)) {
            made[first] = rb_object_at(RB_HEAP_BASE + first * stride);
            made[first]->stored_at = step;
        } else {
            bool is_huge = rb_draw_below(&generator, 64) == 0;
            uint32_t count = is_huge ? ATOMICS - first
                                     : 1 + rb_draw_below(&generator, RB_MIN(8, ATOMICS - first));
            rb_drop_atomics(RB_HEAP_BASE + first * stride, is_huge ? RB_GIB : count * stride);
            memset(&made[first], 0, count * sizeof(void *));
        }
        uint32_t right = 0;
        while (right < ATOMICS && rb_object_if_any(RB_HEAP_BASE + right * stride) == made[right])
            right++;
        cr_assert_eq(right, ATOMICS, "stride %zu, step %u, atomic %u", stride, step, right);
    }
}

Test(objects, an_atomic_is_found_until_its_memory_is_freed) {
    rb_arena_init();
    come_and_go(1);
    come_and_go(4);
    come_and_go(40);
}
