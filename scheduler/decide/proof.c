#include "scheduler/decide/proof.h"

#include "scheduler/base/upcalls.h"
#include "scheduler/core/family.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/decide/pick.h"
#include "scheduler/decide/spin.h"
#include "scheduler/report/deadlock.h"

/* Most loops that end have done so by then, and cost no attempt. */
enum { BEFORE_PROOF = 1 << 13 };

static struct attempt {
    bool is_under_way;
    uint32_t epoch;
    uint64_t memory; /* its hash after the first pass; 0 until then */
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
               RB_MAX(loop->was_livelock ? RB_SHORT_SPIN : BEFORE_PROOF, 2 * known_to_end);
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
    return rb_is_blocked_on_lock(thread) || rb_has_repeated(&thread->spin, RB_OP_TRY_LOCK);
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

static void begin_pass(uint64_t memory) {
    struct rb_thread *thread;
    attempt = (struct attempt){true, rb_spin_epoch(), memory};
    for (uint32_t i = 0; (thread = party(i)); i++)
        rb_cycle_begin_proof(thread);
}

/* An attempt may fail by chance, so the next is made at twice the length. */
static void end(bool holds) {
    struct rb_thread *thread;
    attempt.is_under_way = false;
    for (uint32_t i = 0; (thread = party(i)); i++) {
        struct rb_loop *loop = thread->spin.loop;
        if (!loop) /* A spinner has woken it, and so has spoiled the attempt. */
            continue;
        loop->was_livelock |= holds;
        loop->unproved_at = holds ? 0 : RB_MAX(loop->unproved_at, rb_quiet_repeats(&thread->spin));
    }
    if (holds)
        rb_report_livelock();
}

/* Whether every party has done its part in this pass, or may yet. */
static bool may_hold(void) {
    struct rb_thread *thread;
    for (uint32_t i = 0; (thread = party(i)); i++)
        if (!thread->cycle.samples_left && thread->cycle.proof != RB_PROOF_COMPLETE)
            return false;
    return !may_hear_from_outside() && !depends_on_timing();
}

static struct rb_thread *first_unfinished(void) {
    struct rb_thread *thread;
    for (uint32_t i = 0; (thread = party(i)); i++)
        if (thread->cycle.samples_left)
            break;
    return thread;
}

/* The first pass finds out which frames last. A loop that counts fails it, before any hashing. */
static void end_pass(void) {
    uint64_t memory = rb_hash_program_memory();
    if (memory && !attempt.memory)
        begin_pass(memory);
    else
        end(memory && memory == attempt.memory);
}

struct rb_thread *rb_pursue_proof(void) {
    attempt.is_under_way &= attempt.epoch == rb_spin_epoch();
    if (!attempt.is_under_way && is_due())
        begin_pass(0);
    if (attempt.is_under_way && !may_hold())
        end(false);
    if (attempt.is_under_way && !first_unfinished())
        end_pass();
    if (!attempt.is_under_way)
        return NULL;

    struct rb_thread *next = first_unfinished();
    if (!rb_can_run(next))
        return rb_first_timer();
    next->spin.free_repeats = next->cycle.samples_left;
    return next;
}
