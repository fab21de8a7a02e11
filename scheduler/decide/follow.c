#include "scheduler/decide/follow.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/family.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/spin.h"
#include "scheduler/decide/spin_budget.h"

#include <stdio.h>
#include <stdlib.h>

/* How long an edited plan waits for an uncontrolled child, which may not end in that order. */
enum { LENIENT_PATIENCE_NS = 100000000 };

RB_TRAVELS struct rb_following rb_following;

static RB_TRAVELS struct {
    const struct rb_given_plan *plan;
    const struct rb_run *runs_end;
    uint32_t run_start;
    bool strict;
    bool near;    /* the strategy makes the choices once the runs have ended */
    bool started; /* the run in hand has been entered */
} state;

int rb_compare_choices(const void *a, const void *b) {
    return memcmp(a, b, offsetof(struct rb_choice, value));
}

static void begin(const struct rb_given_plan *plan, const struct rb_run *runs, uint32_t count) {
    state.plan = plan;
    state.runs_end = runs + count;
    /* Main runs already, and may have events before any point, as under a lock of the C library. */
    state.started = count && runs->thread == 0 && runs->events && !(runs->flags & RB_RUN_STALLS);
    rb_following = (struct rb_following){count ? runs : NULL, state.started ? runs->events : 0};
}

void rb_follow_begin(const struct rb_given_plan *plan, bool strict) {
    state.strict = strict;
    begin(plan, plan->runs, plan->counts.run_count);
}

/* A fix moves the events around the old failure, so a few runs grow or shrink, by amounts of every
 * scale. Half the schedules also leave the plan early. A block's first follows it as it is. */
void rb_follow_near(const struct rb_given_plan *plan, struct rb_run *room,
                    const struct rb_schedule *schedule) {
    uint64_t generator = rb_mix(schedule->seed);
    uint32_t count = plan->counts.run_count;
    struct rb_run *runs = memcpy(room, plan->runs, count * sizeof *runs);
    for (bool more = schedule->index > 0 && count > 0; more; more = rb_draw(&generator) % 2) {
        struct rb_run *run = &runs[rb_draw_below(&generator, count)];
        uint32_t shift = 1 + rb_draw_below(&generator, 1U << rb_draw_below(&generator, 7));
        bool longer = rb_draw(&generator) % 2;
        run->events = longer ? run->events + shift : run->events - RB_MIN(shift, run->events);
    }
    if (schedule->index % 2)
        count = rb_draw_below(&generator, count + 1);
    state.near = true;
    begin(plan, runs, count);
}

static void say_diverged(uint32_t first_event, const char *reason, uint32_t thread) {
    struct rb_diverged_reply reply = {first_event, RB_MAX(first_event, rb_now.events), ""};
    snprintf(reply.reason, sizeof reply.reason, "thread %u %s", thread, reason);
    rb_reply(RB_REPLY_DIVERGED, &reply, sizeof reply);
    rb_following.run = NULL;
}

static __attribute__((noreturn)) void diverge(uint32_t first_event, const char *reason) {
    say_diverged(first_event, reason, rb_following.run->thread);
    rb_family.ends = true;
    rb_schedule_end();
}

static bool checksum_differs(void) {
    return rb_following.run->checksum && rb_following.run->checksum != rb_now.checksum;
}

/* The run's thread, if it can run or the run lets its timer make it so. */
static struct rb_turn enter(const struct rb_run *run) {
    struct rb_thread *thread = rb_thread_with_global_id(run->thread);
    if (!thread || run->events == 0 || thread->next.state == RB_THREAD_FINISHED)
        return (struct rb_turn){0};
    if (thread == rb_threads.kernel && !rb_can_run(thread) && !(run->flags & RB_RUN_STALLS))
        rb_await_outside(state.strict ? RB_FOREVER : LENIENT_PATIENCE_NS);
    if (rb_can_run(thread))
        return (struct rb_turn){.thread = thread};
    if (thread->wait.deadline == RB_FOREVER || !(run->flags & RB_RUN_STALLS))
        return (struct rb_turn){0};

    /* An edited plan must not bring about what no schedule may, such as a watchdog firing. */
    bool others_can_run = false;
    for (uint32_t i = 0; i < rb_runnable.count; i++)
        others_can_run |= !rb_spun_out(rb_runnable.threads[i]);
    bool is_stall = others_can_run || rb_first_timer()->wait.deadline < thread->wait.deadline;
    if (!state.strict && is_stall && !rb_may_stall_for(thread))
        return (struct rb_turn){0};
    rb_jump_to_deadline(thread, is_stall);
    return (struct rb_turn){thread, .stalls = true};
}

struct rb_turn rb_follow_turn(struct rb_thread *self) {
    if (state.started) {
        bool is_own = self->life.id == rb_following.run->thread;
        if (rb_now.events < rb_following.run_end && is_own && rb_can_run(self))
            return (struct rb_turn){.thread = self};
        if (state.strict && rb_now.events < rb_following.run_end)
            diverge(state.run_start + 1, "blocked or ended where the trace has it go on");
        if (state.strict && checksum_differs())
            diverge(state.run_start + 1, "ran other code than the trace has");
        rb_following.run++;
    }
    state.started = true;
    for (; rb_following.run < state.runs_end; rb_following.run++) {
        uint32_t member = rb_member_of_thread(rb_following.run->thread);
        if (member != RB_NONE && member != rb_own_member) {
            state.started = false;
            return (struct rb_turn){.is_elsewhere = true, .member = member};
        }
        struct rb_turn turn = enter(rb_following.run);
        if (turn.thread) {
            state.run_start = rb_now.events;
            rb_following.run_end =
                rb_now.events + RB_MIN(rb_following.run->events, UINT32_MAX - rb_now.events);
            return turn;
        }
        if (state.strict)
            diverge(rb_now.events + 1, "cannot run where the trace has it run");
    }
    rb_following.run = NULL;
    return (struct rb_turn){0};
}

bool rb_follow_choice(struct rb_choice *choice) {
    if (!state.plan || (state.near && !rb_following.run))
        return false;
    const struct rb_choice *listed =
        bsearch(choice, state.plan->choices, state.plan->counts.choice_count, sizeof *choice,
                rb_compare_choices);
    choice->value = listed ? listed->value : 0;
    return true;
}

bool rb_plan_chooses(enum rb_choice_kind kind) {
    for (uint32_t i = 0; state.plan && i < state.plan->counts.choice_count; i++)
        if (state.plan->choices[i].kind == kind)
            return true;
    return false;
}

void rb_follow_end(void) {
    if (!state.strict || !rb_following.run)
        return;
    if (!state.started || rb_following.run + 1 < state.runs_end ||
        rb_now.events < rb_following.run_end)
        say_diverged(state.run_start + 1, "ended the schedule before the end of the trace",
                     rb_now.thread->life.id);
    else if (checksum_differs())
        say_diverged(state.run_start + 1, "ran other code than the trace has",
                     rb_following.run->thread);
}
