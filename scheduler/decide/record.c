#include "scheduler/decide/record.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"

static struct record {
    struct rb_plan plan; /* the last run is open, and stands as one event with no checksum */
    struct rb_run runs[RB_MAX_RUNS];
} * record;
static struct rb_choice *choices;

static RB_TRAVELS uint32_t run_start;
static RB_TRAVELS uint64_t digest;
static RB_TRAVELS uint64_t choices_digest;

void rb_record_init(void) {
    record = rb_reserve_shared(sizeof *record);
    choices = rb_reserve_shared(RB_MAX_CHOICES * sizeof *choices);
}

static void open_run(uint32_t thread, uint32_t flags) {
    if (rb_unlikely(record->plan.run_count == RB_MAX_RUNS))
        rb_refuse("a schedule switches threads more than the limit of %d times", RB_MAX_RUNS);
    record->runs[record->plan.run_count++] = (struct rb_run){thread, 1, 0, flags};
    run_start = rb_now.events;
}

static void close_run(bool preempted) {
    struct rb_run *run = &record->runs[record->plan.run_count - 1];
    run->events = rb_now.events - run_start;
    run->checksum = rb_now.checksum;
    digest = rb_hash(digest + run->flags, (uint64_t)run->thread << 32 | run->events);
    run->flags |= preempted ? RB_RUN_PREEMPTED : 0;
    record->plan.run_count -= run->events == 0;
}

void rb_record_begin(void) {
    record->plan = (struct rb_plan){0};
    digest = choices_digest = 0;
    open_run(0, 0);
    run_start = 0;
}

void rb_record_turn(const struct rb_thread *self, struct rb_turn turn) {
    /* A timed wait that the jump has just ended could not have gone on before it. */
    bool could_go_on = rb_can_run(self) && !(turn.stalls && self->wait.kind && self->wait.expired);
    close_run(could_go_on && !rb_is_spinning(&self->spin));
    open_run(turn.thread->life.id, turn.stalls ? RB_RUN_STALLS : 0);
}

void rb_record_departure(const struct rb_thread *self, bool is_for_good) {
    close_run(!is_for_good && rb_can_run(self) && !rb_is_spinning(&self->spin));
    open_run(self->life.id, 0);
}

void rb_record_choice(const struct rb_choice *choice) {
    if (record->plan.choice_count == RB_MAX_CHOICES)
        rb_refuse("a schedule makes more than the limit of %d choices", RB_MAX_CHOICES);
    choices[record->plan.choice_count++] = *choice;
    /* When the heap first asks depends on prebuilt libraries, so the order is left out. */
    choices_digest += rb_hash(rb_hash(choice->kind, choice->thread),
                              (uint64_t)choice->ordinal << 32 | choice->value);
}

uint64_t rb_record_end(void) {
    close_run(false);
    return rb_hash(digest + choices_digest, rb_now.checksum);
}

void rb_send_plan(void) {
    size_t runs_size = record->plan.run_count * sizeof *record->runs;
    size_t choices_size = record->plan.choice_count * sizeof *choices;
    rb_reply_begin(RB_REPLY_PLAN, sizeof record->plan + runs_size + choices_size);
    rb_send(&record->plan, sizeof record->plan);
    rb_send(record->runs, runs_size);
    rb_send(choices, choices_size);
}

void rb_send_surprises(void) {
    struct rb_surprises_reply reply = {.stall_ns = rb_config.max_stall_ns - rb_clock.stall_left};
    for (uint32_t i = 0; i < record->plan.choice_count; i++)
        reply.choices |= 1U << choices[i].kind;
    rb_reply(RB_REPLY_SURPRISES, &reply, sizeof reply);
}
