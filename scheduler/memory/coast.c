#include "scheduler/memory/coast.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/base/upcalls.h"

enum {
    SLOTS = 256,
    LEAST_REPEATS = 32 /* behind and ahead; a shorter stretch would not pay for its start */
};

struct rb_coasted *rb_coasted_last;

static struct {
    struct rb_coasted *slots;
    struct rb_coasted **used;
    size_t used_count;
    uint32_t stretch;
} coast;

static unsigned flags_of(uint64_t shape) {
    return shape % 4;
}

/* The event's entry, or the void one where it belongs. */
static struct rb_coasted *slot_of(uintptr_t address, uintptr_t caller, uint64_t shape) {
    for (size_t i = rb_hash(address + (caller << 20), shape) >> 40;; i++) {
        struct rb_coasted *slot = &coast.slots[i % SLOTS];
        if (slot->stretch != coast.stretch ||
            (slot->address == address && slot->caller == caller && slot->shape == shape))
            return slot;
    }
}

bool rb_coast_through(struct rb_thread *self, uintptr_t address, uintptr_t caller, uint64_t shape) {
    struct rb_coasted *known = slot_of(address, caller, shape);
    if (known->stretch != coast.stretch)
        return false;
    rb_coasted_last->next = known;
    return rb_coast_over(self, known, flags_of(shape));
}

static void begin_stretch(void) {
    if (!coast.slots) {
        coast.slots = rb_arena_allocate(SLOTS * sizeof *coast.slots);
        coast.used = rb_arena_allocate(SLOTS * sizeof(void *));
    }
    coast.stretch++;
    coast.used_count = 0;
    rb_now.coasts = true;
    rb_set_next_stop();
}

void rb_coast_give_up(struct rb_thread *self) {
    self->spin.only_loads = 0;
    rb_coast_catch_up(self, true);
    rb_set_next_stop();
}

void rb_coast_learn(struct rb_thread *self, uintptr_t address, uintptr_t caller, uint64_t shape) {
    bool is_load = flags_of(shape) & RB_ATOMIC;
    if (!rb_now.coasts && is_load &&
        RB_MIN(self->spin.only_loads, self->spin.free_repeats) >= LEAST_REPEATS)
        begin_stretch();
    if (!rb_now.coasts)
        return;
    if (!self->spin.only_loads || coast.used_count == SLOTS * 3 / 4 ||
        rb_is_prebuilt(rb_site_at(caller)) || self->ignores.accesses || self->ignores.sync) {
        rb_coast_give_up(self);
        return;
    }
    struct rb_coasted *slot = slot_of(address, caller, shape);
    if (slot->stretch != coast.stretch)
        coast.used[coast.used_count++] = slot;
    *slot = (struct rb_coasted){
        address, caller, shape, slot, rb_site_at(caller), .stretch = coast.stretch};
    rb_coasted_last = slot;
}

/* They are nearly in order from the last time. */
static void sort_by_event(void) {
    for (size_t i = 1; i < coast.used_count; i++) {
        struct rb_coasted *moved = coast.used[i];
        size_t place = i;
        for (; place > 0 && coast.used[place - 1]->unchecked > moved->unchecked; place--)
            coast.used[place] = coast.used[place - 1];
        coast.used[place] = moved;
    }
}

void rb_coast_catch_up(struct rb_thread *self, bool stops) {
    uint32_t events = rb_now.events, context = rb_calls.context;
    sort_by_event();
    for (struct rb_coasted **slot = coast.used; slot < coast.used + coast.used_count; slot++) {
        struct rb_coasted *last = *slot;
        if (!last->unchecked)
            continue;
        rb_now.events = last->unchecked;
        rb_calls.context = (uint32_t)(last->shape >> 32);
        rb_check_range(self, last->address, last->shape >> 2 & RB_LARGEST_COASTED,
                       flags_of(last->shape), last->site);
        last->unchecked = 0;
    }
    rb_now.events = events;
    rb_calls.context = context;
    rb_now.coasts = !stops;
}
