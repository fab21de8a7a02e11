/* Tells a loop that waits from one that counts or computes, though their events look alike.
 *
 * A thread that comes to a site with the registers and frames that it had there before, and has
 * changed no other memory in between, will do the same again until another thread acts: its *cycle*
 * is closed. Every event is tried, since a callee's frame may hold leftovers that change.
 *
 * Such a loop may still end through what no hook sees, as by the state of rand() or by a clock. To
 * prove it endless, it goes round once more. All the program's memory must then be as it was, and
 * the thread must have asked nothing of the world. Others may run meanwhile, as while it sleeps, if
 * they leave all memory as they found it: it could not tell that from running alone. */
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

void rb_cycle_begin_proof(struct rb_thread *thread) {
    rb_cycle_begin(thread);
    thread->cycle.proof = rb_family.count ? RB_NO_PROOF : RB_PROOF_WANTED;
}

void rb_cycle_drop_proof(struct rb_thread *thread) {
    if (thread->cycle.proof == RB_PROOF_BEGUN) {
        rb_unwatch_world();
        thread->cycle.proof = RB_NO_PROOF;
        thread->cycle.samples_left = 0;
    }
}

void rb_cycle_pause_proof(struct rb_thread *self) {
    self->cycle.paused_memory = rb_unwatch_world() ? rb_hash_program_memory() : 0;
    if (!self->cycle.paused_memory)
        rb_cycle_drop_proof(self);
}

/* Returns false if the others have changed something. */
static bool resume_proof(struct rb_cycle *cycle) {
    uint64_t paused_memory = cycle->paused_memory;
    cycle->paused_memory = 0;
    return !paused_memory || (rb_hash_program_memory() == paused_memory && rb_watch_world());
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

static bool stays_within_memory(const struct rb_thread *self) {
    enum rb_op op = self->next.op;
    return self->address < RB_THREAD_OBJECT(0) &&
           (op <= RB_OP_FENCE || (op >= RB_OP_LOCK && op <= RB_OP_UNLOCK && !self->next.timed) ||
            op == RB_OP_YIELD || op == RB_OP_SLEEP);
}

static void advance_proof(struct rb_thread *self, uint64_t state) {
    struct rb_cycle *cycle = &self->cycle;
    if (!stays_within_memory(self) || !resume_proof(cycle) || --cycle->samples_left == 0) {
        rb_cycle_drop_proof(self);
    } else if (state == cycle->proof_state) {
        bool holds = rb_unwatch_world() && rb_hash_program_memory() == cycle->proof_memory;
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
        (cycle->proof_memory = rb_hash_program_memory()) && rb_watch_world()) {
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
