#include "scheduler/decide/spin_budget.h"

#include "scheduler/decide/block_memory.h"
#include "scheduler/decide/spin.h"
#include "scheduler/report/deadlock.h"

enum {
    /* For a loop with no proof: sixteen times the longest bounded spin that we know of. */
    BUDGET = 1 << 24,
    /* On its way there a spinner leads the others by at most this factor, since one of them may be
     * counting its tries. */
    MOST_LEAD = 32,
    /* Others get this many repeats for each repeat of a loop that polls the clock, which makes
     * about one a microsecond. */
    CLOCK_WEIGHT = 64,
    /* The repeats that a thread makes with no decision. A spinner's stretches double. */
    FIRST_STRETCH = 24,
    COMPUTING_STRETCH = 1 << 22
};

#define OP(name) (1U << RB_OP_##name)
static const uint32_t waits = OP(YIELD) | OP(SLEEP) | OP(WAIT) | OP(WAKE);

bool rb_spun_out(struct rb_thread *thread) {
    struct rb_spin *spin = &thread->spin;
    if (spin->loop && rb_quiet_repeats(spin) >= BUDGET)
        spin->loop->endless = true;
    return spin->loop && spin->loop->endless && rb_quiet_repeats(spin) >= RB_SHORT_SPIN;
}

static bool has_thread_past_budget(const struct rb_loop *loop) {
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        const struct rb_spin *spin = &rb_threads.all[i]->spin;
        if (spin->loop == loop && rb_quiet_repeats(spin) >= BUDGET)
            return true;
    }
    return false;
}

/* A loop that once outlasted the budget may only have been waiting for a sleeper then. */
static bool is_in_doubt(const struct rb_loop *loop) {
    return loop && loop->endless && !loop->was_livelock && !has_thread_past_budget(loop);
}

bool rb_spins_for_ever(struct rb_thread *thread) {
    return rb_spun_out(thread) && !is_in_doubt(thread->spin.loop);
}

void rb_report_endless_loops(void) {
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        struct rb_loop *loop = rb_threads.all[i]->spin.loop;
        if (loop && loop->endless)
            loop->was_livelock = true;
    }
    rb_report_livelock();
}

bool rb_only_spins(void) {
    uint64_t repeats = 0;
    for (uint32_t i = 0; i < rb_threads.count; i++)
        repeats += rb_quiet_repeats(&rb_threads.all[i]->spin);
    return repeats > RB_MIN(BUDGET / 2, rb_now.events / 8);
}

/* The quiet repeats that every spinner is to have had before one goes on. */
static uint32_t share_of_each(bool briefly) {
    uint32_t share = RB_SHORT_SPIN;
    for (uint32_t i = 0; !briefly && i < rb_giving_way.count; i++)
        share = RB_MAX(share, rb_quiet_repeats(&rb_giving_way.threads[i]->spin) / MOST_LEAD);
    return share;
}

static struct rb_thread *next_by_shares(bool briefly) {
    /* First each in turn, since one may be doing what another waits for. */
    struct rb_thread *next = NULL;
    uint32_t share = share_of_each(briefly), least = share;
    for (uint32_t i = 0; i < rb_giving_way.count; i++) {
        if (rb_quiet_repeats(&rb_giving_way.threads[i]->spin) < least) {
            next = rb_giving_way.threads[i];
            least = rb_quiet_repeats(&next->spin);
        }
    }
    /* Then one to the end of its budget, which settles all that are in the same loop. */
    for (uint32_t i = 0; !briefly && least == share && i < rb_giving_way.count; i++) {
        struct rb_thread *thread = rb_giving_way.threads[i];
        if (!rb_spun_out(thread) && (!next || rb_number(thread) < rb_number(next)))
            next = thread;
    }
    return next;
}

/* A loop that polls the clock must not reach its deadline while others are counting their rounds.
 * Returns NULL if there is no such loop. */
static struct rb_thread *next_beside_clock(void) {
    struct rb_thread *next = NULL;
    uint64_t least = UINT64_MAX;
    bool any_polls = false;
    for (uint32_t i = 0; i < rb_giving_way.count; i++) {
        struct rb_thread *thread = rb_giving_way.threads[i];
        if (rb_spun_out(thread))
            continue;
        bool polls = rb_has_repeated(&thread->spin, RB_OP_CLOCK);
        uint64_t had = (uint64_t)rb_quiet_repeats(&thread->spin) * (polls ? CLOCK_WEIGHT : 1);
        any_polls |= polls;
        next = had < least ? thread : next;
        least = RB_MIN(least, had);
    }
    return any_polls ? next : NULL;
}

struct rb_thread *rb_next_spinner(bool briefly) {
    struct rb_thread *next = briefly || rb_clock.poll_left ? NULL : next_beside_clock();
    next = next ?: next_by_shares(briefly);
    if (next)
        next->spin.free_repeats = FIRST_STRETCH + rb_quiet_repeats(&next->spin);
    return next;
}

/* Any spin uses up CPU time, and so works towards a timer on that. */
static bool may_compute(const struct rb_thread *thread) {
    return (!(thread->spin.ops & waits) && !thread->cycle.is_closed) || rb_has_cpu_timer() ||
           is_in_doubt(thread->spin.loop);
}

bool rb_has_computation(void) {
    for (uint32_t i = 0; i < rb_giving_way.count; i++)
        if (may_compute(rb_giving_way.threads[i]))
            return true;
    return false;
}

struct rb_thread *rb_next_computation(void) {
    struct rb_thread *next = NULL;
    for (uint32_t i = 0; i < rb_giving_way.count; i++) {
        struct rb_thread *thread = rb_giving_way.threads[i];
        if (may_compute(thread) &&
            (!next || rb_quiet_repeats(&thread->spin) < rb_quiet_repeats(&next->spin)))
            next = thread;
    }
    if (!next)
        return NULL;
    /* A loop that backs off comes to a fixed state only in the end, so it is looked at again. */
    next->spin.was_sampled = !next->spin.was_sampled;
    next->spin.free_repeats = next->spin.was_sampled ? RB_CYCLE_SAMPLES : COMPUTING_STRETCH;
    if (next->spin.was_sampled)
        rb_cycle_begin(next);
    return next;
}
