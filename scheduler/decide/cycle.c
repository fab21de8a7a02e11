/* Tells a loop that waits from one that counts or computes, though their events look alike.
 *
 * A thread that comes to a site with the registers and frames that it had there before, and has
 * changed no other memory in between, will do the same again until another thread acts: its *cycle*
 * is closed. Every event is tried, since a callee's frame may hold leftovers that change.
 *
 * Such a loop may still end through what no hook sees, as by a clock. For its part in a proof it
 * must also ask nothing of the world, and it then stops where it began. */
#include "scheduler/arch/world_watch.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/decide/spin.h"
#include "scheduler/report/stack.h"

enum { STATE_SLOTS = 2 * RB_CYCLE_SAMPLES, LARGEST_COMPARED_WRITE = 256 };

struct rb_samples {
    uint64_t states[STATE_SLOTS];
    uint32_t repeats[STATE_SLOTS]; /* of the spin, at each */
};

void rb_cycle_begin(struct rb_thread *thread) {
    rb_cycle_drop_proof(thread);
    struct rb_samples *samples = thread->cycle.samples ?: rb_arena_allocate(sizeof *samples);
    memset(samples->states, 0, sizeof samples->states);
    thread->cycle = (struct rb_cycle){RB_CYCLE_SAMPLES, .samples = samples};
}

void rb_cycle_begin_proof(struct rb_thread *thread) {
    rb_cycle_begin(thread);
    thread->cycle.proof = RB_PROOF_BEGUN;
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
    if (self->cycle.is_watched && !rb_unwatch_world())
        rb_cycle_drop_proof(self);
    self->cycle.is_watched = false;
}

void rb_cycle_forget(struct rb_thread *thread) {
    rb_cycle_drop_proof(thread);
    thread->cycle = (struct rb_cycle){.samples = thread->cycle.samples};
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

/* Once a `round` of so many repeats is complete, the thread goes on to the point where it began. */
static void advance_proof(struct rb_thread *self, uint32_t round) {
    struct rb_cycle *cycle = &self->cycle;
    cycle->is_watched = cycle->is_watched || rb_watch_world();
    if (!cycle->is_watched || !depends_only_on_memory(self) || (!cycle->samples_left && !round)) {
        rb_cycle_drop_proof(self);
    } else if (round) {
        cycle->proof = rb_unwatch_world() ? RB_PROOF_COMPLETE : RB_NO_PROOF;
        self->spin.free_repeats = round - 1 - (self->spin.repeats - cycle->first_repeat) % round;
    }
}

/* Returns the number of repeats since it was last in this state, or 0. */
static uint32_t look_for_closing(struct rb_thread *self, uint64_t state) {
    struct rb_cycle *cycle = &self->cycle;
    uint64_t *slot = rb_key_slot(cycle->samples->states, STATE_SLOTS, state);
    uint32_t *repeats = &cycle->samples->repeats[slot - cycle->samples->states];
    cycle->is_closed = *slot;
    cycle->samples_left = cycle->is_closed ? 0 : cycle->samples_left - 1;
    if (cycle->is_closed)
        return self->spin.repeats - *repeats;
    *slot = state;
    *repeats = self->spin.repeats;
    return 0;
}

void rb_cycle_sample(struct rb_thread *self) {
    struct rb_cycle *cycle = &self->cycle;
    cycle->writes += hash_target(cycle) != cycle->target_hash;
    uintptr_t stack_pointer;
    uint64_t frames = rb_hash_frames(self->next.site, &stack_pointer);
    /* One call may make several events, as memcpy does. */
    uint64_t state =
        rb_hash(rb_hash(frames, cycle->writes), self->address * RB_OP_COUNT + self->next.op) | 1;
    cycle->lasting_frames = RB_MAX(cycle->lasting_frames, stack_pointer);
    uint32_t round = look_for_closing(self, state);
    if (cycle->proof == RB_PROOF_BEGUN)
        advance_proof(self, round);

    size_t size = self->next.op == RB_OP_WRITE && !is_on_own_stack(self) ? self->next.size : 0;
    cycle->writes += size > LARGEST_COMPARED_WRITE;
    cycle->target =
        (struct rb_extent){self->address, self->address + RB_MIN(size, LARGEST_COMPARED_WRITE)};
    cycle->target_hash = hash_target(cycle);
}
