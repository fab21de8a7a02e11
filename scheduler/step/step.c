#include "scheduler/step/step.h"

#include "scheduler/arch/context.h"
#include "scheduler/base/addresses.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/choice.h"
#include "scheduler/decide/coverage.h"
#include "scheduler/decide/follow.h"
#include "scheduler/decide/haste.h"
#include "scheduler/decide/record.h"
#include "scheduler/decide/spin.h"
#include "scheduler/decide/spin_budget.h"
#include "scheduler/report/deadlock.h"
#include "scheduler/report/finding.h"
#include "scheduler/report/observe.h"

/* After a long run without a point, all accesses are points until this many have been no repeats.
 * That shows a spin, and soon ends for a computation, though it reads some words again and again.
 * Long runs then get longer, so that they cost it little. */
enum { WATCHED_ACCESSES = 40, LONGEST_LONG_RUN = 1 << 20 };

/* A thread that began to wait no longer ago than this might as well have been about to. */
enum { JUST_BEFORE_NS = 100000 };

#define OP(name) (1U << RB_OP_##name)
static const uint32_t only_read =
    OP(READ) | OP(LOAD) | OP(FENCE) | OP(OPAQUE) | OP(LOCK_SHARED) | OP(YIELD) | OP(SLEEP);

void rb_set_next_stop(void) {
    uint32_t stop = RB_MIN(RB_MIN(rb_now.next_point, rb_next_tick), rb_config.max_events);
    if (rb_unlikely(!rb_self || rb_now.thread->cycle.samples_left))
        stop = 0;
    if (rb_unlikely(rb_following.run))
        stop = RB_MIN(stop, rb_following.run_end);
    rb_next_stop = rb_unlikely(rb_now.observed) ? RB_MIN(stop, rb_observe_next_stop()) : stop;
}

void rb_announce(struct rb_thread *self, enum rb_op op, uintptr_t address, rb_site site) {
    if (op != RB_OP_READ && op != RB_OP_WRITE && op != RB_OP_LOAD)
        rb_now.coasts = false;
    struct rb_event *event = &self->next;
    event->op = (uint8_t)op;
    event->site = site;
    event->context = rb_calls.context;
    event->writes = !(only_read >> op & 1);
    bool may_be_in_library = address - RB_MAPPINGS_END < RB_USER_ADDRESSES - RB_MAPPINGS_END;
    event->object = rb_unlikely(may_be_in_library) ? rb_stable_address(address) : address;
    event->size = address != 0;
    event->range_count = 0;
    event->timed = false;
    self->address = address;
    if (rb_unlikely(rb_is_prebuilt(site)))
        rb_announce_library_event(self);
}

void rb_cut_unless_stuck(bool is_blocked) {
    if (rb_process.after_snapshot &&
        (rb_config.bounds & RB_BOUNDS_CUT_ALL ||
         (rb_config.bounds & RB_BOUNDS_CUT && !is_blocked && !rb_only_spins())))
        rb_cut();
}

static void run_event(struct rb_thread *self) {
    if (rb_unlikely(rb_now.events >= rb_config.max_events)) {
        rb_cut_unless_stuck(false);
        rb_report_too_many_events(self);
    }
    if (rb_unlikely(rb_now.events >= rb_next_tick)) {
        rb_haste_tick();
        rb_note_long_schedule();
    }
    if (rb_unlikely(rb_now.observed))
        rb_observe_event(self);
    if (rb_unlikely(self->cycle.samples_left))
        rb_cycle_sample(self);
    rb_count_event(self->next.site);
}

void rb_resume(struct rb_thread *self) {
    run_event(self);
    rb_now.last_wrote = self->next.writes;
    rb_now.next_point = self->spin.watched ? 0 : rb_now.events + rb_now.long_run;
    rb_set_next_stop();
    if (rb_unlikely(rb_is_prebuilt(self->next.site)))
        rb_order_library_event(self);
    rb_cover(self);
    rb_spin_ran(self);
}

/* Returns whether a new run has begun. */
static bool take_turns(struct rb_thread *self) {
    rb_tick_for_rr();
    if (rb_unlikely(rb_now.in_opening))
        rb_opening_point(self);
    struct rb_turn turn = rb_pick(self);
    if (turn.thread == self && !turn.stalls && !turn.was_away)
        return false;
    rb_now.coasts = false;
    rb_record_turn(self, turn);
    if (turn.thread == self)
        return true;
    if (rb_unlikely(self->cycle.proof == RB_PROOF_BEGUN))
        rb_cycle_pause_proof(self);
    self->last_event = rb_now.events;
    self->paused_at = rb_stack_pointer();
    self->cpu_time += rb_now.events;
    turn.thread->cpu_time -= rb_now.events;
    if (rb_unlikely(rb_now.observed))
        rb_observe_switch(self);
    if (rb_unlikely(self->races.shares_stack)) { /* Its frames may have returned. */
        self->races.shares_stack = false;
        rb_end_all_recency();
    }
    rb_next_stop = 0;
    rb_now.thread = turn.thread;
    rb_resume_recency(turn.thread);
    rb_carrier->switch_to(&self->carrier, &turn.thread->carrier);
    return true;
}

/* A handler makes events of its own, so the one that it comes before is put aside. */
static __attribute__((noinline)) enum rb_interruption interrupt(struct rb_thread *self) {
    struct rb_event event = self->next;
    uintptr_t address = self->address, data = self->wait.data;
    struct rb_object *object = self->object;
    const char *opaque_name = self->opaque_name;
    enum rb_interruption interruption = rb_interrupt(self);
    event.state = self->next.state;
    self->next = event;
    self->address = address;
    self->wait.data = data;
    self->object = object;
    self->opaque_name = opaque_name;
    return interruption;
}

/* It is mostly that of the thread's last event. One that has been dropped has the address 0. */
RB_INLINE struct rb_object *object_of(const struct rb_thread *self) {
    bool is_same = self->object && self->object->address == self->address && self->address;
    return is_same ? self->object : rb_object_at(self->address);
}

/* Which plain accesses are points differs between a search and its replay, so a signal comes before
 * one only where a run begins. */
void rb_point(struct rb_thread *self) {
    for (;;) {
        bool is_new_run =
            !rb_spin_continues(self) && rb_likely(!self->unswitchable) && take_turns(self);
        if (rb_likely(!self->signals.is_due) || (!is_new_run && self->next.op <= RB_OP_FREE))
            break;
        interrupt(self);
    }
    self->object = self->address ? object_of(self) : NULL;
    rb_resume(self);
}

struct rb_object *rb_step(struct rb_thread *self, enum rb_op op, uintptr_t address, rb_site site) {
    rb_announce(self, op, address, site);
    rb_point(self);
    return self->object;
}

void rb_opaque_step(struct rb_thread *self, const char *name, const struct rb_range *ranges,
                    size_t count, rb_site site) {
    rb_announce(self, RB_OP_OPAQUE, 0, site);
    self->opaque_name = name;
    self->next.ranges = ranges;
    self->next.range_count = count;
    rb_point(self);
}

static struct rb_thread **link_to(struct rb_object *object, const struct rb_thread *waiter) {
    struct rb_thread **link = &object->waiters;
    while (*link != waiter)
        link = &(*link)->wait.next;
    return link;
}

/* Returns when the thread has the turn, and the wait is over or something else has roused it. */
RB_INLINE void await_turn(struct rb_thread *self, const struct rb_wait *wait, uint64_t deadline) {
    struct rb_object *object = self->object;
    self->wait.kind = wait;
    self->wait.gave_way = false;
    self->wait.deadline = deadline;
    self->next.timed = deadline != RB_FOREVER;
    self->wait.expired = deadline <= rb_time();
    bool ready = self->wait.expired || wait->ready(self) || rb_is_roused(self);
    bool goes_on = rb_spin_continues(self) || self->unswitchable;
    if (ready && goes_on)
        return;

    self->wait.next = object->waiters;
    object->waiters = self;
    if (deadline != RB_FOREVER && !self->wait.expired)
        rb_timer_add(self);
    if (!ready) {
        rb_set_state(self, RB_THREAD_BLOCKED);
        if (wait->awaited)
            rb_check_for_cycle(self);
    }
    take_turns(self);
    if (deadline != RB_FOREVER && !self->wait.expired)
        rb_timer_remove(self);
    *link_to(object, self) = self->wait.next;
}

static void end_wait(struct rb_thread *self) {
    self->wait.kind = NULL;
    self->wait.deadline = RB_FOREVER;
}

/* Takes the signal that is due. Returns whether that ends the wait, which began at `start`. */
static bool is_interrupted(struct rb_thread *self, uint64_t start) {
    const struct rb_wait *wait = self->wait.kind;
    bool has_deadline = self->next.timed, has_mask = self->signals.has_wait_mask;
    bool is_blocked = !self->wait.expired && !wait->ready(self);
    bool is_fresh = rb_time() - start <= JUST_BEFORE_NS;
    end_wait(self);
    enum rb_interruption interruption = interrupt(self);
    self->wait.may_restart = interruption == RB_HANDLER_RESTARTS;
    if (!is_blocked || interruption == RB_NO_HANDLER || !(wait->endings & RB_BY_HANDLER) ||
        (wait->endings & RB_RESTARTABLE && self->wait.may_restart && !has_deadline))
        return false;
    return has_mask || !is_fresh || !rb_surprise(self, RB_CHOICE_EARLY_SIGNAL);
}

bool rb_point_when(struct rb_thread *self, const struct rb_wait *wait, uint64_t deadline) {
    uint64_t start = rb_time();
    for (;;) {
        self->object = object_of(self);
        await_turn(self, wait, deadline);
        if (rb_likely(!self->signals.is_due))
            break;
        if (is_interrupted(self, start)) {
            self->wait.interrupted = true;
            return false;
        }
    }

    rb_resume(self);
    bool ready =
        !(self->wait.expired || rb_unlikely(self->cancellation.requested)) || wait->ready(self);
    self->wait.interrupted = false;
    end_wait(self);
    if (!ready) {
        rb_settle_stores();
        rb_event_failed(self);
    }
    return ready;
}

void rb_event_failed(struct rb_thread *self) {
    rb_now.last_wrote = false;
    if (rb_unlikely(rb_now.observed))
        rb_observe_failure(self);
}

void rb_leave(struct rb_thread *self) {
    take_turns(self);
    __builtin_unreachable();
}

void rb_access_event_slowly(struct rb_thread *self, enum rb_op op, uintptr_t address, size_t size,
                            rb_site site) {
    rb_announce(self, op, address, site);
    self->next.size = size;
    if (!self->spin.watched && rb_now.events >= rb_now.next_point)
        self->spin.watched = WATCHED_ACCESSES;

    bool was_watched = self->spin.watched;
    if (rb_now.events >= rb_now.next_point || rb_site_races(site) ||
        (rb_following.run && rb_now.events >= rb_following.run_end)) {
        rb_point(self);
    } else {
        run_event(self);
        rb_set_next_stop();
    }
    if (was_watched && !self->spin.watched)
        rb_now.long_run = RB_MIN(rb_now.long_run + rb_now.long_run / 4, LONGEST_LONG_RUN);
}
