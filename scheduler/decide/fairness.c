#include "scheduler/decide/fairness.h"

#include "scheduler/core/clock.h"
#include "scheduler/core/family.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/decide/handover.h"
#include "scheduler/decide/spin.h"

enum {
    /* Some loops wait without looking like a spin, so no thread runs on for more than its
     * *patience*, in events, while another could. But a bug may need a thread to be delayed for all
     * of a schedule. So patience is at least twice what the program needs when nothing waits that
     * way, judged by its shortest schedule and its longest fair one; and some schedules try more.
     * Spins that are known as such do not count.
     */
    LEAST_PATIENCE = 1 << 10,
    LONGER_PATIENCE = 1 << 15,
    FIRST_PATIENCE = 1 << 19,
    /* Beside a poll of the clock: about the events before its readings grow dearer again. */
    OVERDUE_PATIENCE = 128,
    /* The points that a starved thread then gets to itself. */
    BOOST = 64,
    /* Threads that back off and retry can be kept in each other's way for ever, though none
     * starves. So a schedule that outlasts its patience now and then runs this many points at
     * random. */
    JITTER = 256
};

uint32_t rb_fairness_due;

static struct fairness {
    uint32_t patience;
    uint32_t spun;       /* events that it has been raised by */
    uint32_t next_audit; /* the event at which to look for a starved thread */
    struct rb_thread *favoured;
    uint32_t boost_left;
    uint32_t jitter_left;
    bool varied;
    bool is_overdue; /* a poll has used up its time, so the next audit has little patience */
} fairness;

static uint32_t patience_of(const struct rb_schedule *schedule) {
    if (schedule->index == 0)
        return FIRST_PATIENCE;
    uint32_t least = schedule->index % 8 == 0 ? LONGER_PATIENCE : LEAST_PATIENCE;
    uint32_t needed = RB_MAX(rb_block_memory->longest_schedule, rb_block_memory->shortest_schedule);
    return RB_MAX(least, 2 * RB_MIN(needed, UINT32_MAX / 2));
}

void rb_fairness_begin(const struct rb_schedule *schedule, bool varied, bool systematic) {
    uint32_t patience = varied       ? patience_of(schedule)
                        : systematic ? FIRST_PATIENCE
                                     : LONGER_PATIENCE;
    fairness = (struct fairness){.patience = patience, .next_audit = patience, .varied = varied};
    rb_fairness_due = patience;
}

void rb_fairness_excuse(uint32_t events) {
    fairness.spun += events;
    fairness.patience += RB_MIN(events, UINT32_MAX - fairness.patience);
    fairness.next_audit += RB_MIN(events, UINT32_MAX - fairness.next_audit);
}

static bool may_hold_others_up(const struct rb_thread *self) {
    return rb_runnable.count + rb_giving_way.count > 1 || self->spin.outlasting ||
           (self->locks.count && rb_threads.live > 1) || rb_family.count;
}

void rb_fairness_charge(struct rb_thread *self, uint64_t time) {
    if (!may_hold_others_up(self))
        return;
    rb_clock.poll_left -= RB_MIN(time, rb_clock.poll_left);
    if (rb_clock.poll_left)
        return;
    /* One that polls needs no more turns, and the strategy is to order what follows. */
    if (fairness.favoured == self)
        fairness.boost_left = 0;
    rb_spin_cut_short(self);
    rb_shorten_turn();
    if (!fairness.boost_left) {
        fairness.is_overdue = true;
        rb_fairness_due = fairness.next_audit = 0;
    }
}

void rb_fairness_learn(bool failed) {
    uint32_t length = rb_now.events - fairness.spun;
    if (!failed &&
        (!rb_block_memory->shortest_schedule || length < rb_block_memory->shortest_schedule))
        rb_block_memory->shortest_schedule = length;
    if (!fairness.favoured)
        rb_block_memory->longest_schedule = RB_MAX(rb_block_memory->longest_schedule, length);
}

/* A busy thread must not keep a sleeping one waiting for a billion events either. */
static bool can_starve(const struct rb_thread *thread) {
    return rb_can_run(thread) || (thread->next.state == RB_THREAD_BLOCKED &&
                                  thread->next.op == RB_OP_SLEEP && rb_may_stall_for(thread));
}

/* Finds the thread that has waited longest, if it has waited too long. */
static void audit(struct rb_thread *self, uint32_t *yielder) {
    /* At uneven times, or a loop could hold the lock that another needs at every audit. */
    uint32_t period =
        fairness.patience / 8 + (uint32_t)(rb_mix(rb_now.events) % (fairness.patience / 4));
    fairness.next_audit = rb_now.events + RB_MIN(period, UINT32_MAX - rb_now.events);
    uint32_t longest = fairness.is_overdue ? OVERDUE_PATIENCE : fairness.patience;
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        struct rb_thread *thread = rb_threads.all[i];
        uint32_t waited = rb_now.events - RB_MAX(thread->last_event, thread->life.create_event);
        if (thread != self && waited >= longest && can_starve(thread)) {
            longest = waited;
            fairness.favoured = thread;
            fairness.boost_left = BOOST;
            *yielder = rb_number(self);
        }
    }
    if (fairness.boost_left && fairness.favoured->next.state == RB_THREAD_GIVING_WAY)
        rb_set_state(fairness.favoured, RB_THREAD_RUNNABLE);
    fairness.jitter_left =
        fairness.varied && !fairness.boost_left && !fairness.is_overdue ? JITTER : 0;
    /* Another thread may be waiting for its lock. */
    fairness.is_overdue &= !fairness.boost_left && self->locks.count;
    if (fairness.is_overdue)
        fairness.next_audit = 0;
}

void rb_fairness_jitter(void) {
    fairness.jitter_left = JITTER;
    rb_fairness_due = 0;
}

static struct rb_thread *favourite(void) {
    if (fairness.boost_left) {
        /* A sleeper is woken only at the start. Later, its blocking ends the boost. */
        bool goes_on =
            fairness.favoured->next.state == RB_THREAD_RUNNABLE || fairness.boost_left == BOOST;
        fairness.boost_left = goes_on ? fairness.boost_left - 1 : 0;
        if (goes_on)
            return fairness.favoured;
    }
    if (!fairness.jitter_left)
        return NULL;
    fairness.jitter_left--;
    return fairness.favoured = rb_runnable.threads[rb_mix(rb_now.events) % rb_runnable.count];
}

struct rb_thread *rb_fair_turn(struct rb_thread *self, uint32_t *yielder) {
    if (rb_now.events >= fairness.next_audit)
        audit(self, yielder);
    struct rb_thread *thread = favourite();
    rb_fairness_due = fairness.boost_left || fairness.jitter_left ? 0 : fairness.next_audit;
    return thread;
}
