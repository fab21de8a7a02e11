/* The process that holds the snapshot. It forks those that run schedules, and watches them. */

#include "scheduler/arch/context.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/real.h"
#include "scheduler/base/system.h"
#include "scheduler/core/now.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/report/output.h"
#include "scheduler/worker/hang.h"
#include "scheduler/worker/proc.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/schedule.h"
#include "scheduler/worker/signals.h"
#include "scheduler/worker/stopwatch.h"
#include "scheduler/worker/work.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NS UINT64_C(50000000)
/* How long a schedule has to report its own timeout before it is killed. */
#define GRACE_NS UINT64_C(2000000000)

/* Starting to restore costs about ten forks, so it must win that many back between fallbacks. */
enum { FALLBACK_COST = 10, FIRST_CREDIT = 3 * FALLBACK_COST, MAX_CREDIT = 100 * FALLBACK_COST };

struct fate {
    int status;
    bool timed_out;
};

static const uint64_t child_signal = UINT64_C(1) << (SIGCHLD - 1);

/* _Fork, since the program's own fork handlers must not hear of it. */
static pid_t fork_child(void) {
    long parent = rb_syscall(SYS_getpid);
    pid_t child = RB_REAL(_Fork)();
    if (child < 0)
        rb_refuse("cannot fork for a schedule: %s", strerrordesc_np(errno));
    if (child == 0) {
        rb_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
        if (rb_syscall(SYS_getppid) != parent)
            rb_exit_process(0);
        if (rb_now.thread && rb_now.thread->carrier.kernel_id)
            rb_now.thread->carrier.kernel_id = (int)rb_syscall(SYS_gettid);
    }
    return child;
}

static bool is_time_to_ask(uint64_t now) {
    static uint64_t last;
    bool due = now - last >= RB_HANG_CHECK_NS;
    last = due ? now : last;
    return due;
}

static struct fate watch(pid_t child) {
    struct fate fate = {0};
    unsigned phase = 0;
    struct rb_stopwatch stopwatch = {0};
    for (uint64_t last_tick = rb_wall_clock();;) {
        uint64_t until_trim = rb_output_trim(rb_work->output_start);
        struct timespec tick = {0, (long)RB_MIN(TICK_NS, until_trim)};
        rb_syscall(SYS_rt_sigtimedwait, &child_signal, NULL, &tick, sizeof child_signal);
        /* The others are what schedules have orphaned. */
        for (long ended; (ended = rb_syscall(SYS_wait4, rb_has_strays ? child : -1, &fate.status,
                                             WNOHANG)) > 0;)
            if (ended == child)
                return fate;

        /* A long gap means that the whole worker was stopped, which is not the schedule's fault. */
        uint64_t now = rb_wall_clock();
        uint64_t elapsed = RB_MIN(now - last_tick, 4 * TICK_NS);
        last_tick = now;
        rb_work->flush_due = true;
        if (phase == rb_work->phase && phase % 2 && !rb_channel_busy())
            rb_stopwatch_advance(&stopwatch, child, elapsed);
        else
            stopwatch = (struct rb_stopwatch){0};
        phase = rb_work->phase;
        fate.timed_out = rb_config.timeout_ns && stopwatch.counted >= rb_config.timeout_ns;
        if (fate.timed_out)
            rb_ask_schedule(child, phase,
                            stopwatch.blocked > stopwatch.counted / 2 ? RB_TIME_IS_UP
                                                                      : RB_WORK_IS_UP);
        else if (rb_is_controlled() && phase % 2 && is_time_to_ask(now) &&
                 rb_waits_to_be_woken(child))
            rb_ask_schedule(child, phase, RB_DOES_IT_HANG);
        if (fate.timed_out && stopwatch.counted >= rb_config.timeout_ns + GRACE_NS)
            rb_syscall(SYS_kill, child, SIGKILL);
    }
}

/* The report is made by another child, since making it here would change the snapshot. */
static void report_lost(struct fate fate) {
    pid_t child = fork_child();
    if (child) {
        watch(child);
        return;
    }
    char message[RB_TEXT_SIZE];
    if (fate.timed_out)
        rb_schedule_report_lost(RB_TIMEOUT,
                                "the schedule did not end in time, and had to be killed");
    if (WIFSIGNALED(fate.status)) {
        snprintf(message, sizeof message, "the program was killed by SIG%s",
                 sigabbrev_np(WTERMSIG(fate.status)) ?: "RT");
        rb_schedule_report_lost(RB_CRASH, message);
    }
    rb_warn("the program left through a raw system call, so races in those schedules are lost");
    snprintf(message, sizeof message, "the program exited with status %d",
             WEXITSTATUS(fate.status));
    rb_schedule_report_lost(RB_EXIT_STATUS, WEXITSTATUS(fate.status) ? message : NULL);
}

static bool restore_is_allowed(void) {
    bool possible = rb_is_controlled() && rb_carrier == &rb_fiber_carrier;
    if (!possible && rb_config.isolation == RB_ISOLATION_RESTORE)
        rb_warn("restore isolation needs the fiber carrier, so each schedule is forked");
    else if (rb_is_controlled() && rb_config.isolation == RB_ISOLATION_AUTO &&
             rb_config.carrier == RB_CARRIER_AUTO && !rb_fibers_work())
        rb_warn_of_fork("fibers need Linux 5.9 and a CPU with FSGSBASE");
    return possible && rb_config.isolation != RB_ISOLATION_FORK;
}

static void serve_in_children(void) {
    long credit = restore_is_allowed() ? FIRST_CREDIT : 0;
    bool was_killed = false;
    for (uint64_t flushed = rb_wall_clock();;) {
        rb_work_await();
        bool restore = credit > 0 && !rb_work_is_observed();
        rb_work->phase &= ~1U;
        rb_work->gave_up_restoring = false;
        unsigned first_phase = rb_work->phase;
        pid_t child = fork_child();
        if (child == 0) {
            if (rb_is_controlled())
                rb_watch_for_hangs();
            rb_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &child_signal, NULL, sizeof child_signal);
            if (restore)
                rb_restore_begin();
            return;
        }

        struct fate fate = watch(child);
        if (rb_refused() || rb_channel_busy())
            rb_exit_process(1);
        if (rb_wall_clock() - flushed >= TICK_NS) {
            rb_flush();
            flushed = rb_wall_clock();
        }
        bool lost = rb_work->phase % 2 || fate.status != 0;
        if (restore) {
            credit = RB_MIN(credit + (rb_work->phase - first_phase) / 2, MAX_CREDIT);
            credit -= rb_work->gave_up_restoring ? FALLBACK_COST : 0;
        }
        /* One kill may come from outside. Two in a row are the schedule's own, as for memory. */
        bool killed = WIFSIGNALED(fate.status) && !fate.timed_out &&
                      (WTERMSIG(fate.status) == SIGKILL || WTERMSIG(fate.status) == SIGTERM);
        if (rb_work->phase % 2 && (!killed || was_killed))
            report_lost(fate);
        else if (lost && !killed)
            rb_refuse("racebench itself failed between schedules (status %#x); the program may "
                      "have overwritten its memory",
                      (unsigned)fate.status);
        was_killed = killed && !was_killed;
    }
}

void rb_supervise(void) {
    if (rb_config.isolation == RB_ISOLATION_NONE) {
        rb_work_await();
        return;
    }
    int saved_errno = errno;
    rb_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
    rb_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &child_signal, NULL, sizeof child_signal);
    serve_in_children();
    errno = saved_errno;
}
