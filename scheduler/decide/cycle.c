/* Tells a loop that waits from one that counts or computes, though their events look alike.
 *
 * A thread that comes to a site with the registers and frames that it had there before, and has
 * changed no other memory in between, will do the same again until another thread acts: its *cycle*
 * is closed. Every event is tried, since a callee's frame may hold leftovers that change. */
#include "scheduler/base/lifetime.h"
#include "scheduler/decide/spin.h"
#include "scheduler/report/stack.h"

enum { STATE_SLOTS = 2 * RB_CYCLE_SAMPLES, LARGEST_COMPARED_WRITE = 256 };

void rb_cycle_begin(struct rb_thread *thread) {
    uint64_t *states = thread->cycle.states ?: rb_arena_borrow(STATE_SLOTS * sizeof *states);
    memset(states, 0, STATE_SLOTS * sizeof *states);
    thread->cycle = (struct rb_cycle){RB_CYCLE_SAMPLES, .states = states};
}

void rb_cycle_forget(struct rb_thread *thread) {
    thread->cycle = (struct rb_cycle){.states = thread->cycle.states};
}

static uint64_t hash_target(const struct rb_cycle *cycle) {
    return rb_hash_bytes(0, (const void *)cycle->target.start,
                         cycle->target.end - cycle->target.start);
}

static bool is_on_own_stack(const struct rb_thread *self) {
    return rb_slot_at(self->address) == self->carrier.slot &&
           self->address < rb_slot_stack_top(self->carrier.slot);
}

void rb_cycle_sample(struct rb_thread *self) {
    struct rb_cycle *cycle = &self->cycle;
    cycle->writes += hash_target(cycle) != cycle->target_hash;
    uint64_t state = rb_hash(rb_hash_frames(self->next.site), cycle->writes) | 1;
    uint64_t *slot = rb_key_slot(cycle->states, STATE_SLOTS, state);
    cycle->is_closed = *slot;
    cycle->samples_left = cycle->is_closed ? 0 : cycle->samples_left - 1;
    *slot = state;

    size_t size = self->next.op == RB_OP_WRITE && !is_on_own_stack(self) ? self->next.size : 0;
    cycle->writes += size > LARGEST_COMPARED_WRITE;
    cycle->target =
        (struct rb_extent){self->address, self->address + RB_MIN(size, LARGEST_COMPARED_WRITE)};
    cycle->target_hash = hash_target(cycle);
}
