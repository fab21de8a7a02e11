/* A thread *coasts* through a spin that only loads, while no other runs.
 *
 * A load that it has made already in this stretch can learn nothing new, and needs no decision. So
 * it is only counted, and checked as an access. A replay need not coast where the search did. */
#ifndef RB_MEMORY_COAST_H
#define RB_MEMORY_COAST_H

#include "scheduler/decide/spin.h"
#include "scheduler/decide/stale_aim.h"

enum { RB_COAST_SLOTS = 256 };

/* While rb_now.coasts, the keys of the stretch's loads. */
extern uint64_t rb_coasted[RB_COAST_SLOTS];

/* A load is a repeat only after the same accesses. Under gcc one site may have any order. */
RB_INLINE uint64_t rb_coast_key(uintptr_t address, int order, uintptr_t caller) {
    uint64_t history = (uint64_t)rb_calls.context << 32 | rb_now.footprint;
    return rb_hash(rb_hash(0, address) + rb_hash((uint64_t)order << 56, caller), history) | 1;
}

/* Counts the load, if it is known and need not run in full. */
RB_INLINE bool rb_coast_over(struct rb_thread *self, uint64_t key, uintptr_t caller) {
    if (rb_now.events >= rb_next_stop || !*rb_key_slot(rb_coasted, RB_COAST_SLOTS, key) ||
        !rb_take_free_repeat(&self->spin))
        return false;
    self->spin.repeats++;
    self->spin.quiet++;
    rb_count_load(self);
    rb_count_access(0, false, caller);
    rb_now.footprint = 0;
    rb_now.next_point = rb_now.events + rb_now.long_run;
    return true;
}

/* The load has run in full, and had this key before it. It may begin a stretch. */
void rb_coast_learn(struct rb_thread *self, uint64_t key);

#endif
