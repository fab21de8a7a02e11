#include "scheduler/decide/proof.h"

#include "scheduler/base/upcalls.h"
#include "scheduler/core/family.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/decide/pick.h"
#include "scheduler/decide/spin.h"
#include "scheduler/report/deadlock.h"

/* Most loops that end have done so by then, and cost no attempt. */
enum { BEFORE_PROOF = 1 << 13 };

static struct {
    uint64_t memory; /* its hash as the attempt began; 0 if none is under way */
    uint32_t epoch;
} attempt;

/* While no thread is runnable, these are all that can run again: first the spinners, and then those
 * with a timer. NULL after the last. */
static struct rb_thread *party(uint32_t index) {
    if (index < rb_giving_way.count)
        return rb_giving_way.threads[index];
    index -= rb_giving_way.count;
    return index < rb_clock.timer_count ? rb_clock.timers[index] : NULL;
}

static bool has_spun_long(const struct rb_spin *spin) {
    const struct rb_loop *loop = spin->loop;
    uint64_t known_to_end = RB_MAX(loop->bound, loop->unproved_at);
    return !loop->endless &&
           rb_quiet_repeats(spin) >=
               RB_MAX(loop->was_proved ? RB_SHORT_SPIN : BEFORE_PROOF, 2 * known_to_end);
}

static bool is_due(void) {
    struct rb_thread *thread;
    bool any_is_long = false;
    for (uint32_t i = 0; (thread = party(i)); i++) {
        if (!rb_is_spinning(&thread->spin) ||
            (rb_can_run(thread) && rb_quiet_repeats(&thread->spin) < RB_SHORT_SPIN))
            return false;
        any_is_long |= has_spun_long(&thread->spin);
    }
    return any_is_long;
}

static bool may_miss_lock(const struct rb_thread *thread) {
    bool is_blocked = thread->next.state == RB_THREAD_BLOCKED &&
                      (thread->next.op == RB_OP_LOCK || thread->next.op == RB_OP_LOCK_SHARED);
    return is_blocked || rb_has_repeated(&thread->spin, RB_OP_TRY_LOCK);
}

/* A lock that a loop lets go of for a moment may take another thread many rounds to get. */
static bool depends_on_timing(void) {
    uint32_t missing = 0;
    for (uint32_t i = 0; i < rb_threads.count; i++)
        missing += may_miss_lock(rb_threads.all[i]);
    struct rb_thread *thread;
    for (uint32_t i = 0; (thread = party(i)); i++)
        if (rb_has_repeated(&thread->spin, RB_OP_UNLOCK) && missing > may_miss_lock(thread))
            return true;
    return false;
}

static bool may_hear_from_outside(void) {
    return rb_family.count || (rb_polled_object && rb_polled_object->waiters);
}

static void begin(void) {
    struct rb_thread *thread;
    attempt.epoch = rb_spin_epoch();
    attempt.memory = may_hear_from_outside() || depends_on_timing() ? 0 : rb_hash_program_memory();
    for (uint32_t i = 0; attempt.memory && (thread = party(i)); i++)
        rb_cycle_begin_proof(thread);
}

/* An attempt may fail by chance, so the next is made at twice the length. */
static void end(bool holds) {
    struct rb_thread *thread;
    attempt.memory = 0;
    for (uint32_t i = 0; (thread = party(i)); i++) {
        struct rb_loop *loop = thread->spin.loop;
        if (!loop) /* A spinner has woken it, and so has spoiled the attempt. */
            continue;
        loop->was_proved |= holds;
        loop->unproved_at = holds ? 0 : RB_MAX(loop->unproved_at, rb_quiet_repeats(&thread->spin));
    }
    if (holds)
        rb_report_livelock();
}

struct rb_thread *rb_pursue_proof(void) {
    if (!attempt.memory || attempt.epoch != rb_spin_epoch()) {
        attempt.memory = 0;
        if (!is_due())
            return NULL;
        begin();
    }
    struct rb_thread *thread, *unfinished = NULL;
    bool may_hold = attempt.memory;
    for (uint32_t i = 0; (thread = party(i)); i++) {
        may_hold &= thread->cycle.samples_left || thread->cycle.proof == RB_PROOF_COMPLETE;
        unfinished = !unfinished && thread->cycle.samples_left ? thread : unfinished;
    }
    if (!may_hold || !unfinished) {
        end(may_hold && !depends_on_timing() && rb_hash_program_memory() == attempt.memory);
        return NULL;
    }
    if (!rb_can_run(unfinished))
        return rb_first_timer();
    unfinished->spin.free_repeats = unfinished->cycle.samples_left;
    return unfinished;
}
