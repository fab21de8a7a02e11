#include "scheduler/worker/schedule.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/choice.h"
#include "scheduler/decide/coverage.h"
#include "scheduler/decide/handover.h"
#include "scheduler/decide/haste.h"
#include "scheduler/decide/record.h"
#include "scheduler/intercept/children/children.h"
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/process/timer.h"
#include "scheduler/intercept/sync/named_semaphore.h"
#include "scheduler/report/expectation.h"
#include "scheduler/report/observe.h"
#include "scheduler/report/output.h"
#include "scheduler/worker/opening.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/search.h"
#include "scheduler/worker/unlearn.h"
#include "scheduler/worker/work.h"

#include <unistd.h>

/* The order of locks hardly depends on the schedule, so only the first of each block look at it
 * past their opening. */
enum { LOCK_ORDER_SCHEDULES = 8 };

/* Enough for a poll to miss a short deadline, and little beside the stalls that come on top. */
enum { STALLS_TO_POLLS = 8 };

static RB_TRAVELS bool is_distrusted;

void rb_schedule_start_clock(void) {
    atomic_store_explicit(&rb_work->phase, (rb_work->phase + 1) | 1, memory_order_release);
}

void rb_schedule_stop_clock(void) {
    atomic_store_explicit(&rb_work->phase, (rb_work->phase + 1) & ~1U, memory_order_release);
}

static void begin_deciding(void) {
    rb_coverage_begin();
    rb_clock.stall_left = rb_config.max_stall_ns;
    rb_clock.poll_left = rb_config.max_stall_ns / STALLS_TO_POLLS;
    rb_search_begin();
}

void rb_prologue_begin(void) {
    rb_record_begin();
    begin_deciding();
}

/* Every thread but main has finished, so nothing of the past can race with what comes. */
static void forget_prologue(struct rb_thread *self) {
    if (rb_live_program_threads() > 1)
        rb_refuse("rb_snapshot was called while another thread lives; join the others first");
    if (rb_number(self) != 0)
        rb_refuse("rb_snapshot was called by %s; call it from main", rb_thread_name(self).text);
    const struct rb_finding *race = rb_findings_discard();
    if (race)
        rb_warn("there is a data race before the snapshot, where no order is explored: %s",
                race->reply.message);

    /* No isolation resets the list of runnable threads, so each schedule starts it empty. */
    rb_set_state(self, RB_THREAD_BLOCKED);
    self->cpu_time = rb_clock.cpu_time = rb_process_cpu_time();
    rb_threads_forget(self);
    rb_objects_forget();
    rb_choices_forget();
    rb_tasks_forget();
    rb_polled_object = NULL;
    rb_family = (struct rb_family){0};
    rb_block_memory_discard();
    rb_detector_snapshot();
    rb_arena_forget();
    rb_clock.skipped += rb_now.events;
    rb_now = (struct rb_now){.thread = self};
    rb_end_recency(self);
}

/* What lies outside the process's private memory, where no isolation reaches. */
static void note_world(void) {
    fflush(NULL);
    rb_output_snapshot();
    rb_descriptors_note();
    rb_shared_mappings_note();
    if (rb_is_controlled()) {
        rb_named_semaphores_snapshot();
        rb_view_snapshot();
    }
}

static void rewind_world(void) {
    rb_work->output_start = rb_output_begin();
    rb_descriptors_rewind();
    rb_shared_mappings_rewind();
    rb_named_semaphores_rewind();
    rb_view_rewind();
    rb_sharing_begin(rb_work->is_replay);
}

static uint64_t seed_in_hand(void) {
    return rb_work->first_seed + rb_work->index;
}

static bool wants_lock_order(void) {
    return !rb_work->is_replay && rb_work->index < LOCK_ORDER_SCHEDULES;
}

static bool may_run_again(void) {
    return !rb_work->is_replay && !rb_work_is_observed();
}

static enum rb_naming naming_of_races(void) {
    if (rb_work->flags & RB_WITHOUT_RACES)
        return RB_NAME_NEVER;
    return may_run_again() && rb_can_unlearn() ? RB_NAME_IN_A_RERUN : RB_NAME_AT_ONCE;
}

void rb_schedule_begin_child(void) {
    rb_now.seed = seed_in_hand();
    rb_now.checks_lock_order = wants_lock_order();
    rb_detector_begin(naming_of_races());
    rb_observe_child();
    rb_search_begin();
}

void rb_schedule_resume(void) {
    rb_now.seed = seed_in_hand();
    rewind_world();
    if (rb_is_controlled()) {
        rb_set_state(rb_now.thread, RB_THREAD_RUNNABLE);
        rb_record_begin();
        rb_detector_begin(naming_of_races());
    }
    rb_schedule_start_clock();
}

void rb_end_opening(void) {
    rb_now.in_opening = false;
    rb_now.checks_lock_order = wants_lock_order();
    rb_haste_set_pace(rb_work->is_replay, rb_strategy->systematic);
    begin_deciding();
}

static void begin(void) {
    rb_schedule_resume();
    if (!rb_is_controlled())
        return;
    if (rb_work->is_replay)
        rb_follow_begin(&rb_work->plan, !(rb_work->flags & RB_LENIENT));
    else if (rb_work->has_near_plan)
        rb_follow_near(&rb_work->near_plan, rb_work->plan.runs,
                       &(struct rb_schedule){rb_now.seed, .index = rb_work->index});
    rb_observe_begin(rb_work->is_replay, rb_work_is_last() ? rb_work->flags : 0,
                     rb_work->stack_events, rb_work->stack_count);
    rb_haste_begin();
    rb_now.in_opening = rb_schedule_has_opening();
    rb_now.checks_lock_order = true;
    if (rb_now.in_opening)
        rb_search_begin();
    else
        rb_end_opening();
}

void rb_take_snapshot(void) {
    if (rb_own_member)
        return;
    if (rb_process.after_snapshot)
        rb_refuse("rb_snapshot was called twice; call it once");
    if (rb_self)
        rb_end_openmp_workers(rb_self);
    struct rb_thread *self = rb_hide();
    if (self)
        forget_prologue(self);
    rb_process.after_snapshot = true;
    rb_threads.native = 0;
    rb_modules_scan();
    note_world();
    rb_reply(RB_REPLY_READY, NULL, 0);
    rb_flush();

    rb_supervise();
    begin();
    rb_show(self);
    if (self)
        rb_resume_timers(self);
}

void rb_schedule_distrust(void) {
    is_distrusted = true;
}

static __attribute__((noreturn)) void end_prologue(void) {
    const struct rb_finding *finding = rb_findings_discard();
    if (finding)
        rb_refuse("the program failed before its snapshot: %s", finding->reply.message);
    rb_refuse("the program ended without reaching the rb_snapshot that it contains");
}

static void report(uint64_t decisions, uint32_t thread_count) {
    struct rb_findings findings = rb_findings_send();
    if (findings.count && rb_shared_file())
        rb_warn("schedules share the file %s, so one may find what another has left there; "
                "--private gives each its own files",
                rb_shared_file());
    if (findings.any_new || rb_work_wants_plan()) {
        if (rb_is_controlled())
            rb_send_plan();
        rb_output_send();
        rb_work->flush_due = true;
    }
    if (findings.count && rb_is_controlled() && !is_distrusted)
        rb_send_surprises();
    bool exhausted = rb_is_controlled() && !is_distrusted && rb_search_learn(findings.failed);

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
        .flags = (rb_process.restores ? RB_WAS_RESTORED : 0) |
                 (rb_findings_ending().is_cut && !findings.failed ? RB_WAS_CUT : 0),
    };
    rb_reply_with(RB_REPLY_SCHEDULE, &reply, sizeof reply, findings.keys,
                  findings.count * sizeof *findings.keys);
    rb_work_advance(exhausted);
}

/* A finding that no parent could expect, such as a deadlock, is the whole schedule's. */
static __attribute__((noreturn)) void end_child(void) {
    rb_findings_bequeath(!rb_me->is_victim);
    struct rb_findings findings = rb_findings_send();
    rb_family.ends |= findings.failed;
    if (!is_distrusted)
        rb_search_learn(findings.failed || rb_me->status);
    if (rb_family.ends)
        fflush_unlocked(stdout);
    rb_close_everything(0);
    rb_tell_parent();
    rb_hand_over_for_good(rb_now.thread);
    rb_exit_process(0);
}

static void end_family(void) {
    if (!rb_family.ends && !rb_findings_ending().failure && rb_me->state == RB_MEMBER_CONTROLLED) {
        rb_close_everything(STDERR_FILENO + 1);
        rb_outlive_children(rb_now.thread);
    }
    rb_dismiss_family();
}

/* Makes its findings final. If it is not believed, it is abandoned, and its seed runs again. */
static bool conclude(void) {
    bool is_final = !rb_is_controlled() || !may_run_again();
    if (!is_final && !rb_detector_accept_run())
        return false;
    rb_findings_inherit();
    struct rb_ending ending = rb_findings_ending();
    return is_final ||
           rb_haste_believes(ending.reached_bound ? 0 : ending.failure, ending.reached_bound);
}

static void abandon(void) {
    rb_findings_forget();
    rb_unlearn();
}

void rb_schedule_end(void) {
    rb_claim_ending();
    rb_hide();
    if (!rb_process.after_snapshot)
        end_prologue();
    if (!is_distrusted)
        rb_need_search();
    rb_observe_flush();
    if (rb_is_controlled() && !is_distrusted && !rb_family.ends)
        rb_detector_finish();
    rb_blame_expectation();
    if (rb_own_member)
        end_child();
    if (rb_family.count)
        end_family();
    rb_sharing_end();
    rb_schedule_stop_clock();
    if (rb_is_controlled() && !is_distrusted)
        rb_follow_end();
    if (!conclude())
        abandon();
    else if (rb_is_controlled())
        report(rb_record_end(), rb_thread_ids - rb_family.threads_not_programs);
    else
        report(0, rb_threads.native + 1);
    /* An interruption may have caught the isolation's own records half written. */
    if (rb_process.restores && !is_distrusted)
        rb_restore_snapshot();
    rb_exit_process(0);
}

void rb_schedule_report_lost(enum rb_kind kind, const char *message) {
    rb_schedule_stop_clock();
    rb_now.seed = seed_in_hand();
    is_distrusted = true;
    rb_block_memory->haste.doubted.failure = 0;
    rb_block_memory->coarse = (struct rb_coarse_memory){.state = RB_STAYS_EXACT};
    struct rb_finding *finding = message ? rb_finding_open(kind, rb_hash_text(message)) : NULL;
    if (finding)
        rb_finding_say(finding, "%s", message);
    report(0, 1);
    rb_exit_process(0);
}
