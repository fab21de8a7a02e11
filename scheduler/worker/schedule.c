#include "scheduler/worker/schedule.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/coverage.h"
#include "scheduler/decide/fairness.h"
#include "scheduler/decide/record.h"
#include "scheduler/decide/spin.h"
#include "scheduler/detect/detector.h"
#include "scheduler/report/finding.h"
#include "scheduler/report/observe.h"
#include "scheduler/report/output.h"
#include "scheduler/step/step.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/work.h"

/* The order of locks hardly depends on the schedule, so only the first of each block look at it. */
enum { LOCK_ORDER_SCHEDULES = 8 };

static struct {
    bool distrusted;
    const struct rb_strategy *strategy;
    void *strategy_state;
    struct rb_schedule terms;
} schedule;

static void use_strategy(const struct rb_strategy *strategy) {
    schedule.strategy = strategy;
    schedule.strategy_state = strategy->begin(rb_strategy_memory, &schedule.terms);
    rb_pick_begin(strategy, schedule.strategy_state, &schedule.terms);
    rb_record_begin();
    rb_coverage_begin();
    rb_clock.stall_left = rb_config.max_stall_ns;
    rb_now.long_run = RB_SHORTEST_LONG_RUN;
    rb_now.next_point = rb_now.events + rb_now.long_run;
    rb_set_next_stop();
}

void rb_prologue_begin(void) {
    use_strategy(&rb_calm_strategy);
}

/* Every thread but main has finished, so nothing of the past can race with what comes. */
static void forget_prologue(struct rb_thread *self) {
    if (rb_threads.live > 1)
        rb_refuse("rb_snapshot was called while another thread lives; join the others first");
    if (rb_number(self) != 0)
        rb_refuse("rb_snapshot was called by %s; call it from main", rb_thread_name(self).text);
    const struct rb_finding *race = rb_findings_discard();
    if (race)
        rb_warn("there is a data race before the snapshot, where no order is explored: %s",
                race->reply.message);

    /* No isolation resets the list of runnable threads, so each schedule starts it empty. */
    rb_set_state(self, RB_THREAD_BLOCKED);
    self->cpu_time = rb_process_cpu_time();
    rb_threads_forget(self);
    rb_objects_forget();
    rb_block_memory_discard();
    rb_detector_snapshot();
    rb_arena_forget();
    rb_clock.skipped += rb_now.events;
    rb_now = (struct rb_now){.thread = self};
}

static void begin(void) {
    rb_now.seed = rb_work->first_seed + rb_work->index;
    rb_output_begin();
    if (rb_is_controlled()) {
        rb_set_state(rb_now.thread, RB_THREAD_RUNNABLE);
        rb_now.checks_lock_order = !rb_work->is_replay && rb_work->index < LOCK_ORDER_SCHEDULES;
        schedule.terms = (struct rb_schedule){rb_now.seed, rb_work->index, rb_config.preemptions,
                                              rb_arena_allocate};
        if (rb_work->is_replay)
            rb_follow_begin(&rb_work->plan, !(rb_work->flags & RB_LENIENT));
        else if (rb_work->has_near_plan)
            rb_follow_near(&rb_work->near_plan, &schedule.terms);
        rb_observe_begin(rb_work->flags & RB_LOG_EVENTS && rb_work_is_last(), rb_work->stack_events,
                         rb_work->stack_count);
        use_strategy(rb_work->is_replay ? &rb_calm_strategy : rb_strategy);
    }
    atomic_store_explicit(&rb_work->phase, (rb_work->phase + 1) | 1, memory_order_release);
}

void rb_take_snapshot(void) {
    if (rb_process.after_snapshot)
        rb_refuse("rb_snapshot was called twice; call it once");
    struct rb_thread *self = rb_hide();
    if (self)
        forget_prologue(self);
    rb_process.after_snapshot = true;
    rb_threads.native = 0;
    rb_modules_scan();
    rb_output_snapshot();
    rb_reply(RB_REPLY_READY, NULL, 0);
    rb_flush();

    rb_supervise();
    begin();
    rb_show(self);
}

void rb_schedule_distrust(void) {
    schedule.distrusted = true;
}

static __attribute__((noreturn)) void end_prologue(void) {
    const struct rb_finding *finding = rb_findings_discard();
    if (finding)
        rb_refuse("the program failed before its snapshot: %s", finding->reply.message);
    rb_refuse("the program ended without reaching the rb_snapshot that it contains");
}

static void warn(const char *text) {
    rb_warn("%s", text);
}

/* Returns whether the strategy has no schedule left. */
static bool learn(bool failed) {
    struct rb_outcome outcome = {
        .failed = failed,
        .new_points = rb_block_memory_commit(),
        .new_pairs = !rb_work->is_replay && rb_coverage_commit(),
        .order = rb_order_hash(),
        .threads = (const struct rb_event *const *)rb_threads.all,
        .thread_count = rb_threads.count,
        .warn = warn,
    };
    rb_fairness_learn(failed);
    if (!schedule.strategy->learn ||
        schedule.strategy->learn(rb_strategy_memory, schedule.strategy_state, &outcome))
        return false;
    if (!rb_lengthen_polls())
        return true;
    rb_forget_strategy_memory();
    return false;
}

static void report(uint64_t decisions, uint32_t thread_count) {
    struct rb_findings findings = rb_findings_send();
    if (findings.any_new || rb_work_wants_plan()) {
        if (rb_is_controlled())
            rb_send_plan();
        rb_output_send();
        rb_work->flush_due = true;
    }
    bool exhausted = rb_is_controlled() && !schedule.distrusted && learn(findings.failed);

    uint64_t outcome = 0;
    for (uint32_t i = 0; i < findings.count; i++)
        outcome += findings.keys[i];
    struct rb_schedule_reply reply = {
        .seed = rb_now.seed,
        .digest =
            rb_is_controlled() ? rb_mix(rb_hash(rb_hash(decisions, rb_now.seed), outcome)) : 0,
        .order = rb_order_hash(),
        .events = rb_now.events,
        .threads = thread_count,
        .finding_count = findings.count,
        .restored = rb_process.restores,
    };
    rb_reply_with(RB_REPLY_SCHEDULE, &reply, sizeof reply, findings.keys,
                  findings.count * sizeof *findings.keys);
    rb_work_advance(exhausted);
}

static void stop_the_clock(void) {
    atomic_store_explicit(&rb_work->phase, (rb_work->phase + 1) & ~1U, memory_order_release);
}

void rb_schedule_end(void) {
    rb_claim_ending();
    rb_hide();
    if (!rb_process.after_snapshot)
        end_prologue();
    stop_the_clock();
    rb_observe_flush();
    if (rb_is_controlled() && !schedule.distrusted) {
        rb_detector_finish();
        rb_follow_end();
    }
    if (rb_is_controlled())
        report(rb_record_end(), rb_threads.count);
    else
        report(0, rb_threads.native + 1);
    /* An interruption may have caught the isolation's own records half written. */
    if (rb_process.restores && !schedule.distrusted)
        rb_restore_snapshot();
    rb_exit_process(0);
}

void rb_schedule_report_lost(enum rb_kind kind, const char *message) {
    stop_the_clock();
    rb_now.seed = rb_work->first_seed + rb_work->index;
    schedule.distrusted = true;
    struct rb_finding *finding = message ? rb_finding_open(kind, rb_hash_text(message)) : NULL;
    if (finding)
        rb_finding_say(finding, "%s", message);
    report(0, 1);
    rb_exit_process(0);
}
