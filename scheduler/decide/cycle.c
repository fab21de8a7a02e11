/* Tells a loop that waits from one that counts or computes, though their events look alike.
 *
 * A thread that comes to a site with the registers and frames that it had there before, and has
 * changed no other memory in between, will do the same again until another thread acts: its *cycle*
 * is closed. Every event is tried, since a callee's frame may hold leftovers that change.
 *
 * Such a loop may still end through what no hook sees, as by a clock. For a proof it goes round
 * once more, and must ask nothing of the world. It then stops where it began. */
#include "scheduler/arch/world_watch.h"
#include "scheduler/base/lifetime.h"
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
    thread->cycle.proof = RB_PROOF_WANTED;
    thread->cycle.first_repeat = thread->spin.repeats;
}

void rb_cycle_drop_proof(struct rb_thread *thread) {
    if (thread->cycle.proof == RB_PROOF_BEGUN) {
        rb_unwatch_world();
        thread->cycle.proof = RB_NO_PROOF;
        thread->cycle.samples_left = 0;
    }
}

void rb_cycle_pause_proof(struct rb_thread *self) {
    self->cycle.is_paused = true;
    if (!rb_unwatch_world())
        rb_cycle_drop_proof(self);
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

/* Whether the event would go the same way at any time. */
static bool depends_only_on_memory(const struct rb_thread *self) {
    enum rb_op op = self->next.op;
    bool is_locking = op >= RB_OP_LOCK && op <= RB_OP_UNLOCK && !self->next.timed;
    return self->address < RB_THREAD_OBJECT(0) &&
           (op <= RB_OP_FENCE || is_locking || op == RB_OP_YIELD || op == RB_OP_SLEEP);
}

/* The free repeats after which the thread is at the point where it began. */
static uint32_t rest_of_round(const struct rb_thread *self) {
    uint32_t round = RB_MAX(self->spin.repeats - self->cycle.closing_repeat, 1);
    return round - 1 - (self->spin.repeats - self->cycle.first_repeat) % round;
}

static void advance_proof(struct rb_thread *self, uint64_t state) {
    struct rb_cycle *cycle = &self->cycle;
    bool is_watched = !cycle->is_paused || rb_watch_world();
    cycle->is_paused = false;
    if (!is_watched || !depends_only_on_memory(self) || --cycle->samples_left == 0) {
        rb_cycle_drop_proof(self);
    } else if (state == cycle->proof_state) {
        cycle->proof = rb_unwatch_world() ? RB_PROOF_COMPLETE : RB_NO_PROOF;
        cycle->samples_left = 0;
        self->spin.free_repeats = rest_of_round(self);
    }
}

static void look_for_closing(struct rb_thread *self, uint64_t state) {
    struct rb_cycle *cycle = &self->cycle;
    uint64_t *slot = rb_key_slot(cycle->states, STATE_SLOTS, state);
    cycle->is_closed = *slot;
    cycle->samples_left = cycle->is_closed ? 0 : cycle->samples_left - 1;
    *slot = state;
    if (cycle->is_closed && cycle->proof == RB_PROOF_WANTED && rb_watch_world()) {
        cycle->proof = RB_PROOF_BEGUN;
        cycle->proof_state = state;
        cycle->closing_repeat = self->spin.repeats;
        cycle->samples_left = RB_CYCLE_SAMPLES;
    }
}

void rb_cycle_sample(struct rb_thread *self) {
    struct rb_cycle *cycle = &self->cycle;
    cycle->writes += hash_target(cycle) != cycle->target_hash;
    uintptr_t stack_pointer;
    uint64_t state = rb_hash(rb_hash_frames(self->next.site, &stack_pointer), cycle->writes) | 1;
    cycle->lasting_frames = RB_MAX(cycle->lasting_frames, stack_pointer);
    if (cycle->proof == RB_PROOF_BEGUN)
        advance_proof(self, state);
    else
        look_for_closing(self, state);

    size_t size = self->next.op == RB_OP_WRITE && !is_on_own_stack(self) ? self->next.size : 0;
    cycle->writes += size > LARGEST_COMPARED_WRITE;
    cycle->target =
        (struct rb_extent){self->address, self->address + RB_MIN(size, LARGEST_COMPARED_WRITE)};
    cycle->target_hash = hash_target(cycle);
}
