#include "scheduler/detect/builtin/poison.h"

/* As a byte, an integer, a float or a pointer, it is no value that a program is likely to write. */
#define CANARIES UINT64_C(0xcbcbcbcbcbcbcbcb)

const uint8_t *rb_first_poison(uintptr_t start, uintptr_t end) {
    const uint8_t *poison = rb_poison_of(start), *last = rb_poison_of(end - 1);
    for (uint64_t word; last - poison >= 8 && (memcpy(&word, poison, 8), word == 0);)
        poison += 8;
    while (poison < last && !*poison)
        poison++;
    return poison;
}

/* The bits of its 8 bytes that hold canaries. */
static uint64_t canary_bits(uint8_t poison) {
    return poison == RB_POISON_CANARY      ? UINT64_MAX
           : poison && poison < RB_GRANULE ? UINT64_MAX << 8 * poison
                                           : 0;
}

static void fill(const uint8_t *poison, uint64_t value) {
    uint64_t *word = (uint64_t *)rb_poisoned_by(poison), bits = canary_bits(*poison);
    *word = (*word & ~bits) | (value & bits);
}

void rb_lay_canaries(uintptr_t start, uintptr_t end) {
    for (uint8_t *poison = rb_poison_of(start); poison < rb_poison_of(end); poison++) {
        if (*poison != RB_POISON_CANARY) {
            *poison = RB_POISON_CANARY;
            fill(poison, CANARIES);
        }
    }
}

void rb_poison_tail(uintptr_t start, size_t size, size_t capacity) {
    size_t whole = rb_round_down(size, RB_GRANULE), used = rb_round_up(size, RB_GRANULE);
    rb_poison(start + whole, capacity - whole, RB_POISON_RED_ZONE);
    if (size > whole) {
        *rb_poison_of(start + whole) = (uint8_t)(size - whole);
        fill(rb_poison_of(start + whole), CANARIES);
    }
    rb_lay_canaries(start + used, start + RB_MIN(capacity, used + RB_CANARY_REACH));
}

void rb_lift_canaries(uintptr_t start, size_t capacity) {
    for (const uint8_t *poison = rb_first_poison(start, start + capacity);
         poison < rb_poison_of(start + capacity) && canary_bits(*poison); poison++)
        fill(poison, 0);
}

/* The first and last damaged bytes in the run of canaries that begins at `poison`. */
static struct rb_extent damage_from(const uint8_t *poison) {
    struct rb_extent damage = {0};
    do {
        uintptr_t address = rb_poisoned_by(poison);
        uint64_t bits = canary_bits(*poison);
        uint64_t changed = bits ? (*(const uint64_t *)address ^ CANARIES) & bits : 0;
        if (rb_unlikely(changed)) {
            damage.start = damage.start ?: address + (unsigned)__builtin_ctzl(changed) / 8;
            damage.end = address + RB_GRANULE - (unsigned)__builtin_clzl(changed) / 8;
        }
    } while (*++poison == RB_POISON_CANARY);
    return damage;
}

struct rb_extent rb_damage_around(uintptr_t start, size_t size) {
    const uint8_t *front = rb_poison_of(start);
    while (front > rb_poison_of(RB_HEAP_BASE) && front[-1] == RB_POISON_CANARY)
        front--;
    struct rb_extent damage = damage_from(front);
    return damage.start
               ? damage
               : damage_from(rb_first_poison(start + size, start + size + RB_CANARY_REACH));
}
