/* The table of objects against a plain array, as atomics on the heap come and go. */
#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/object.h"

#include <criterion/criterion.h>

enum { ATOMICS = 512, STRIDE = 40, STEPS = 3000 };

static uintptr_t address_of(uint32_t atomic) {
    return RB_HEAP_BASE + (uintptr_t)atomic * STRIDE;
}

Test(objects, an_atomic_is_found_until_its_memory_is_freed) {
    rb_arena_init();
    struct rb_object *made[ATOMICS] = {0};
    uint64_t generator = 1;
    for (uint32_t step = 1; step <= STEPS; step++) {
        uint32_t first = rb_draw_below(&generator, ATOMICS);
        if (rb_draw_below(&generator, 4)) {
            made[first] = rb_object_at(address_of(first));
            made[first]->stored_at = step;
        } else {
            uint32_t count = 1 + rb_draw_below(&generator, RB_MIN(8, ATOMICS - first));
            rb_drop_atomics(address_of(first), (size_t)count * STRIDE);
            memset(&made[first], 0, count * sizeof(void *));
        }
        uint32_t right = 0;
        while (right < ATOMICS && rb_object_if_any(address_of(right)) == made[right])
            right++;
        cr_assert_eq(right, ATOMICS, "step %u, atomic %u", step, right);
    }
}
