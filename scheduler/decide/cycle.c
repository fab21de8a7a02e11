/* Tells a loop that waits from one that counts or computes, though their events look alike.
 *
 * A thread that comes to a site with the registers and frames that it had there before, and has
 * changed no other memory in between, will do the same again until another thread acts: its *cycle*
 * is closed. Every event is tried, since a callee's frame may hold leftovers that change.
 *
 * Such a loop may still end through what no hook sees, as by the state of rand() or by a clock. To
 * prove it endless, it goes round once more. All the program's memory must then be as it was, and
 * the thread must have asked nothing of the world. Others may run meanwhile, as while it sleeps, if
 * they leave all memory as they found it. Threads that are each endless alone are so together,
 * unless one tries a lock: another's loop may hold that for only a part of each round. */
#include "scheduler/arch/world_watch.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/family.h"
#include "scheduler/decide/spin.h"
#include "scheduler/report/stack.h"

enum { STATE_SLOTS = 2 * RB_CYCLE_SAMPLES, LARGEST_COMPARED_WRITE = 256 };

void rb_cycle_begin(struct rb_thread *thread) {
    uint64_t *states = thread->cycle.states ?: rb_arena_borrow(STATE_SLOTS * sizeof *states);
    memset(states, 0, STATE_SLOTS * sizeof *states);
    thread->cycle = (struct rb_cycle){RB_CYCLE_SAMPLES, .states = states};
}

void rb_cycle_begin_proof(struct rb_thread *thread, bool is_brief) {
    rb_cycle_begin(thread);
    thread->cycle.is_brief = is_brief;
    thread->cycle.proof = rb_family.count ? RB_NO_PROOF : RB_PROOF_WANTED;
}

void rb_cycle_drop_proof(struct rb_thread *thread) {
    if (thread->cycle.proof == RB_PROOF_BEGUN) {
        rb_unwatch_world();
        thread->cycle.proof = RB_NO_PROOF;
        thread->cycle.samples_left = 0;
    }
}

/* 0 if it cannot be told. */
static uint64_t hash_memory(const struct rb_cycle *cycle) {
    return cycle->is_brief ? 1 : rb_hash_program_memory();
}

void rb_cycle_pause_proof(struct rb_thread *self) {
    self->cycle.paused_memory = rb_unwatch_world() ? hash_memory(&self->cycle) : 0;
    if (!self->cycle.paused_memory)
        rb_cycle_drop_proof(self);
}

/* Returns false if the others have changed something. */
static bool resume_proof(struct rb_cycle *cycle) {
    uint64_t paused_memory = cycle->paused_memory;
    cycle->paused_memory = 0;
    return !paused_memory || (hash_memory(cycle) == paused_memory && rb_watch_world());
}

void rb_cycle_forget(struct rb_thread *thread) {
    rb_cycle_drop_proof(thread);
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

static bool spins_alone(const struct rb_thread *self) {
    for (uint32_t i = 0; i < rb_threads.count; i++)
        if (rb_threads.all[i] != self && rb_is_spinning(&rb_threads.all[i]->spin))
            return false;
    return true;
}

/* Whether the event would go the same way at any time. */
static bool depends_only_on_memory(const struct rb_thread *self) {
    if (self->address >= RB_THREAD_OBJECT(0))
        return false;
    switch (self->next.op) {
    case RB_OP_LOCK:
    case RB_OP_LOCK_SHARED:
        return !self->next.timed;
    case RB_OP_TRY_LOCK:
        return spins_alone(self);
    case RB_OP_UNLOCK:
    case RB_OP_YIELD:
    case RB_OP_SLEEP:
        return true;
    default:
        return self->next.op <= RB_OP_FENCE;
    }
}

static void advance_proof(struct rb_thread *self, uint64_t state) {
    struct rb_cycle *cycle = &self->cycle;
    if (!depends_only_on_memory(self) || !resume_proof(cycle) || --cycle->samples_left == 0) {
        rb_cycle_drop_proof(self);
    } else if (state == cycle->proof_state) {
        bool holds = rb_unwatch_world() && hash_memory(cycle) == cycle->proof_memory;
        cycle->proof = holds ? RB_PROOF_COMPLETE : RB_NO_PROOF;
        cycle->samples_left = 0;
    }
}

static void look_for_closing(struct rb_cycle *cycle, uint64_t state) {
    uint64_t *slot = rb_key_slot(cycle->states, STATE_SLOTS, state);
    cycle->is_closed = *slot;
    cycle->samples_left = cycle->is_closed ? 0 : cycle->samples_left - 1;
    *slot = state;
    if (cycle->is_closed && cycle->proof == RB_PROOF_WANTED &&
        (cycle->proof_memory = hash_memory(cycle)) && rb_watch_world()) {
        cycle->proof = RB_PROOF_BEGUN;
        cycle->proof_state = state;
        cycle->samples_left = RB_CYCLE_SAMPLES;
    }
}

void rb_cycle_sample(struct rb_thread *self) {
    struct rb_cycle *cycle = &self->cycle;
    cycle->writes += hash_target(cycle) != cycle->target_hash;
    uint64_t state = rb_hash(rb_hash_frames(self->next.site), cycle->writes) | 1;
    if (cycle->proof == RB_PROOF_BEGUN)
        advance_proof(self, state);
    else
        look_for_closing(cycle, state);

    size_t size = self->next.op == RB_OP_WRITE && !is_on_own_stack(self) ? self->next.size : 0;
    cycle->writes += size > LARGEST_COMPARED_WRITE;
    cycle->target =
        (struct rb_extent){self->address, self->address + RB_MIN(size, LARGEST_COMPARED_WRITE)};
    cycle->target_hash = hash_target(cycle);
}
