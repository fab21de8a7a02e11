#include "scheduler/worker/opening.h"

#include "scheduler/arch/context.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/core/now.h"
#include "scheduler/core/runnable.h"
#include "scheduler/report/output.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/schedule.h"
#include "scheduler/worker/work.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <unistd.h>

/* A later snapshot makes more pages to copy back, which costs about as much as these events. */
enum { LEAST_EVENTS_SAVED = 1000 };

static bool is_fit; /* so far the schedule has done nothing that a snapshot would not hold */
static uint32_t *last_fit_point; /* kept; the events before it */

void rb_opening_init(bool may_move_snapshot) {
    is_fit = may_move_snapshot;
    last_fit_point = rb_reserve_kept(sizeof *last_fit_point);
}

bool rb_schedule_has_opening(void) {
    return !rb_work->is_replay && !rb_work->has_near_plan && !rb_strategy->decide &&
           !rb_strategy_is_plugin();
}

static bool is_captured(long fd) {
    return rb_config.output != RB_OUTPUT_INHERIT &&
           ((int)fd == STDOUT_FILENO || (int)fd == STDERR_FILENO);
}

static bool may_be_skipped(long number, const long *arguments) {
    switch (number) {
    case SYS_clock_getres:
    case SYS_clock_gettime:
    case SYS_getcwd:
    case SYS_gettimeofday:
    case SYS_rt_sigaction:
    case SYS_sched_getaffinity:
    case SYS_time:
    case SYS_uname:
        return true;
    case SYS_futex:
        return (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAKE;
    case SYS_fstat:
    case SYS_ioctl:
    case SYS_write:
    case SYS_writev:
        return is_captured(arguments[0]);
    case SYS_newfstatat:
        return is_captured(arguments[0]) && arguments[3] & AT_EMPTY_PATH;
    default:
        return false;
    }
}

void rb_opening_call(long number, const long arguments[6]) {
    is_fit = is_fit && may_be_skipped(number, arguments);
}

static bool is_on_own_stack(void) {
    return rb_slot_at(rb_stack_pointer()) == 0;
}

static void take_snapshot(struct rb_thread *self) {
    int saved_errno = errno;
    struct rb_thread *shown = rb_hide();
    rb_output_snapshot();
    rb_set_state(self, RB_THREAD_BLOCKED);
    rb_restore_advance();
    rb_schedule_resume();
    rb_show(shown);
    errno = saved_errno;
}

static void consider_snapshot(struct rb_thread *self) {
    if (rb_now.events != *last_fit_point)
        *last_fit_point = RB_MAX(*last_fit_point, rb_now.events);
    else if (!rb_restore_has_advanced() && !rb_work->stays_early && !rb_has_shared_mappings())
        take_snapshot(self);
}

void rb_opening_point(struct rb_thread *self) {
    bool waits = self->next.state != RB_THREAD_RUNNABLE || self->next.timed;
    if (!waits && is_fit && rb_now.events >= LEAST_EVENTS_SAVED && rb_process.restores &&
        is_on_own_stack())
        consider_snapshot(self);
    if (waits || self->next.op == RB_OP_CREATE)
        rb_end_opening();
}
