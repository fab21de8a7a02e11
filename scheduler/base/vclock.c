#include "scheduler/base/vclock.h"

#include "scheduler/base/lifetime.h"

uint32_t rb_vclock_width = RB_VCLOCK_STRIDE;

void rb_vclock_extend(struct rb_vclock *clock, uint32_t length) {
    length = (uint32_t)rb_round_up(length, RB_VCLOCK_STRIDE);
    if (length > clock->capacity) {
        struct rb_vclock larger = {.length = clock->length, .capacity = RB_VCLOCK_STRIDE};
        while (larger.capacity < length)
            larger.capacity *= 2;
        larger.events = rb_arena_borrow(larger.capacity * sizeof(uint32_t));
        if (clock->length)
            memcpy(larger.events, clock->events, clock->length * sizeof(uint32_t));
        rb_vclock_free(clock);
        *clock = larger;
    }
    for (; clock->length < length; clock->length += RB_VCLOCK_STRIDE)
        memset(clock->events + clock->length, 0, RB_VCLOCK_STRIDE * sizeof(uint32_t));
}

void rb_vclock_copy(struct rb_vclock *to, const struct rb_vclock *from) {
    to->length = 0;
    rb_vclock_join(to, from);
}

void rb_vclock_copy_whole(struct rb_vclock *to, const struct rb_vclock *from) {
    rb_vclock_extend(to, from->length);
    to->length = from->length;
    memcpy(to->events, from->events, from->length * sizeof(uint32_t));
}

void rb_vclock_free(struct rb_vclock *clock) {
    if (clock->capacity)
        rb_arena_give_back(clock->events, clock->capacity * sizeof(uint32_t));
    *clock = (struct rb_vclock){0};
}
