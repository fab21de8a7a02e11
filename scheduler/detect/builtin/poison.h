/* Which bytes of the heap may be used. A byte of poison stands for 8 bytes.
 *
 * The poison catches the accesses that hooks see. For the others, the bytes of a red zone that lie
 * near a block hold a known value, a *canary*, so that a write there shows afterwards. */
#ifndef RB_DETECT_BUILTIN_POISON_H
#define RB_DETECT_BUILTIN_POISON_H

#include "scheduler/core/now.h"
#include "scheduler/detect/builtin/shadow.h"

/* 1 to 7 mean that only so many bytes may be used; the rest hold canaries. */
enum rb_poison {
    RB_POISON_NONE = 0,
    RB_POISON_RED_ZONE = 0xfa,
    RB_POISON_CANARY = 0xfb, /* a red zone that holds canaries */
    RB_POISON_FREED = 0xfd
};

/* How far past a block its canaries go, and are looked for. An overrun that skips as much is rare,
 * and the rest of a red zone costs nothing while it stays untouched. */
enum { RB_CANARY_REACH = 2048 };

RB_INLINE uint8_t *rb_poison_of(uintptr_t address) {
    return (uint8_t *)(RB_POISON_BASE + (address - RB_HEAP_BASE) / RB_GRANULE);
}

static inline uintptr_t rb_poisoned_by(const uint8_t *poison) {
    return RB_HEAP_BASE + ((uintptr_t)poison - RB_POISON_BASE) * RB_GRANULE;
}

/* `start` is aligned to 8 bytes, and `size` is rounded up to them. A recent access is not checked
 * again, so the caller forgets those to these bytes, or ends all recency. */
static inline void rb_poison(uintptr_t start, size_t size, enum rb_poison poison) {
    rb_now.coasts = false;
    memset(rb_poison_of(start), poison, (size + RB_GRANULE - 1) / RB_GRANULE);
}

/* The poison of the first 8 bytes from `start` on that have any, or of the last before `end`. */
const uint8_t *rb_first_poison(uintptr_t start, uintptr_t end);

/* Makes a red zone of the bytes from `size` to `capacity`. */
void rb_poison_tail(uintptr_t start, size_t size, size_t capacity);

/* Both ends are aligned to 8 bytes. Canaries that are there already stay as they are. */
void rb_lay_canaries(uintptr_t start, uintptr_t end);

/* Zeroes the canaries after a piece of a pool, which may count on memory that nobody wrote. */
void rb_lift_canaries(uintptr_t start, size_t capacity);

/* What was overwritten of the canaries before these bytes, or else of the first that follow near
 * them. Its start is 0 if nothing was. */
struct rb_extent rb_damage_around(uintptr_t start, size_t size);

#endif
