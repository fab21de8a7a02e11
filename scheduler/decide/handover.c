#include "scheduler/decide/handover.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/record.h"
#include "scheduler/decide/spin.h"
#include "scheduler/decide/spin_budget.h"
#include "scheduler/report/finding.h"
#include "scheduler/report/observe.h"

enum {
    /* In points. A handover costs as much as some hundred of them. */
    LONGEST_TURN = 4096,
    SHORT_TURN = 8,
    /* Orphans may be servers that never end. */
    ORPHAN_EVENTS = 1 << 20,
    /* An uncontrolled child may itself be waiting, for a spinner or for another process. */
    BRIEF_WAIT_NS = 50000000
};

/* What an idle process could still do, other than wait for its deadline. */
enum urgency { NOTHING, LIVELOCK, LONG_SPIN, OUTSIDE_CHILD, SHORT_SPIN };

static struct {
    uint64_t generator;
    uint32_t points_left;
    uint32_t waited_at; /* the event, plus 1, after which it last waited for a child in vain */
    bool is_restless;
    bool was_away;
} turn;

static void begin_turn(void) {
    turn.points_left =
        turn.is_restless
            ? rb_draw_below(&turn.generator, 2U << rb_draw_below(&turn.generator, SHORT_TURN)) +
                  turn.was_away
            : LONGEST_TURN;
}

void rb_handover_begin(uint64_t seed, bool varied) {
    turn.generator = rb_hash(seed, rb_own_member);
    turn.is_restless = varied && rb_mix(seed) % 2;
    begin_turn();
}

void rb_shorten_turn(void) {
    turn.points_left = RB_MIN(turn.points_left, 2 * SHORT_TURN);
}

static bool can_run(uint32_t member) {
    return rb_members[member].state == RB_MEMBER_CONTROLLED;
}

/* The next in turn that has not been idle since the last event, or else this one. */
static uint32_t next_with_news(void) {
    uint32_t member = rb_own_member;
    do
        member = (member + 1) % rb_family.count;
    while (member != rb_own_member &&
           !(can_run(member) && rb_members[member].idle.at_event != rb_now.events + 1));
    return member;
}

static enum urgency own_urgency(void) {
    if (rb_next_spinner(true))
        return SHORT_SPIN;
    if (turn.waited_at != rb_now.events + 1 && rb_has_child(RB_MEMBER_OUTSIDE))
        return OUTSIDE_CHILD;
    if (rb_next_spinner(false) || rb_has_computation())
        return LONG_SPIN;
    return rb_giving_way.count ? LIVELOCK : NOTHING;
}

static void publish_idleness(void) {
    const struct rb_thread *sleeper = rb_first_timer();
    rb_me->idle = (struct rb_idleness){rb_now.events + 1, own_urgency(),
                                       sleeper ? sleeper->wait.deadline : RB_FOREVER};
}

static __attribute__((noreturn)) void stop_orphans(void) {
    rb_warn_of("child", "a child process outlives the program, and was stopped; wait for it, to "
                        "explore all that it does");
    rb_family.ends = true;
    rb_schedule_end();
}

/* Of two alike, the younger: it is what its parent waits for. */
static uint32_t next_when_all_idle(uint64_t *deadline) {
    uint32_t urgent = rb_own_member, soonest = rb_own_member;
    for (uint32_t member = 0; member < rb_family.count; member++) {
        const struct rb_idleness *idle = &rb_members[member].idle;
        if (can_run(member) && idle->urgency >= rb_members[urgent].idle.urgency &&
            (member > urgent || idle->urgency > rb_members[urgent].idle.urgency))
            urgent = member;
        if (can_run(member) && idle->deadline <= rb_members[soonest].idle.deadline &&
            (member > soonest || idle->deadline < rb_members[soonest].idle.deadline))
            soonest = member;
    }
    enum urgency urgency = rb_members[urgent].idle.urgency;
    *deadline = rb_members[soonest].idle.deadline;
    if (rb_family.first_ended_at && urgency != SHORT_SPIN && *deadline > rb_family.orphans_end)
        stop_orphans();
    bool is_soon = *deadline - rb_time() <= rb_clock.stall_left;
    bool clock_moves =
        *deadline != RB_FOREVER && (urgency < LONG_SPIN || (urgency == LONG_SPIN && is_soon));
    /* A jump past another process's spinner is a stall, as pick.c makes one past this one's. */
    if (clock_moves && urgency == LONG_SPIN && soonest == rb_own_member && !rb_giving_way.count)
        rb_clock.stall_left -= *deadline - rb_time();
    return clock_moves ? soonest : urgent;
}

static void forget_idleness(void) {
    for (uint32_t member = 0; member < rb_family.count; member++)
        rb_members[member].idle.at_event = 0;
}

/* Real time passes as virtual time is about to, so that the child can win against a timeout. */
static bool outside_child_helps(uint64_t deadline) {
    bool has_more_to_do = deadline != RB_FOREVER || rb_giving_way.count;
    bool is_brief = deadline == RB_FOREVER || rb_giving_way.count;
    if (rb_await_outside(RB_MIN(deadline - rb_time(), is_brief ? BRIEF_WAIT_NS : RB_FOREVER)))
        return true;
    turn.waited_at = has_more_to_do ? rb_now.events + 1 : 0;
    forget_idleness();
    return false;
}

uint32_t rb_next_member(void) {
    if (rb_family.first_ended_at && rb_now.events - rb_family.first_ended_at > ORPHAN_EVENTS)
        stop_orphans();
    if (rb_runnable.count) {
        if (turn.points_left--)
            return rb_own_member;
        if (rb_now.events > LONGEST_TURN)
            rb_await_outside(0);
        begin_turn();
        return next_with_news();
    }
    for (uint64_t deadline;;) {
        publish_idleness();
        uint32_t member = next_with_news();
        if (member != rb_own_member)
            return member;
        member = next_when_all_idle(&deadline);
        if (member != rb_own_member || rb_me->idle.urgency != OUTSIDE_CHILD ||
            outside_child_helps(deadline))
            return member;
    }
}

static void depart(struct rb_thread *self, uint32_t member) {
    if (!turn.was_away)
        rb_record_departure(self, rb_me->state != RB_MEMBER_CONTROLLED);
    if (rb_now.observed)
        rb_observe_switch(self);
    rb_observe_flush();
    rb_findings_send();
    rb_pass_turn(member);
}

void rb_arrive(void) {
    uint32_t left_at = rb_now.events;
    rb_await_turn();
    rb_clock.cpu_time -= rb_now.events - left_at;
    if (rb_now.thread)
        rb_now.thread->cpu_time -= rb_now.events - left_at;
    turn.was_away = true;
    begin_turn();
    if (rb_family.ends)
        rb_schedule_end();
}

void rb_hand_over(struct rb_thread *self, uint32_t member) {
    depart(self, member);
    rb_arrive();
    rb_catch_up();
}

/* What a process leaves, such as a closed pipe, is news to all. */
static uint32_t successor(void) {
    forget_idleness();
    uint32_t member = next_with_news();
    rb_family.ends |= member == rb_own_member;
    return rb_family.ends ? 0 : member;
}

void rb_hand_over_for_good(struct rb_thread *self) {
    depart(self, successor());
}

void rb_outlive_children(struct rb_thread *self) {
    rb_end_member();
    rb_family.first_ended_at = rb_now.events;
    rb_family.orphans_end = rb_after(rb_config.max_stall_ns);
    uint32_t member = successor();
    if (member != rb_own_member)
        rb_hand_over(self, member);
}

void rb_hand_over_to_next_program(void) {
    rb_observe_flush();
    rb_findings_send();
    forget_idleness();
    rb_pass_turn(rb_own_member);
}

bool rb_end_absence(void) {
    bool was_away = turn.was_away;
    turn.was_away = false;
    return was_away;
}
