#include "scheduler/memory/coast.h"

#include "scheduler/base/lifetime.h"

/* Behind and ahead. A shorter stretch would not pay for its start. */
enum { LEAST_REPEATS = 32 };

RB_TABLE uint64_t rb_coasted[RB_COAST_SLOTS];
static uint32_t coasted_count;

static void begin_stretch(void) {
    memset(rb_coasted, 0, sizeof rb_coasted);
    coasted_count = 0;
    rb_now.coasts = true;
}

void rb_coast_learn(struct rb_thread *self, uint64_t key) {
    if (!self->spin.only_loads || rb_is_prebuilt(self->next.site) || self->ignores.sync)
        rb_now.coasts = false;
    else if (!rb_now.coasts &&
             RB_MIN(self->spin.only_loads, rb_free_repeats(&self->spin)) >= LEAST_REPEATS)
        begin_stretch();
    if (rb_now.coasts && coasted_count < RB_COAST_SLOTS / 2) {
        uint64_t *slot = rb_key_slot(rb_coasted, RB_COAST_SLOTS, key);
        coasted_count += !*slot;
        *slot = key;
    }
}
