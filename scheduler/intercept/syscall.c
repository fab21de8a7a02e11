/* syscall(), by which a program goes around the C library. A call that has an interceptor under its
 * own name is controlled here too. */
#include "scheduler/intercept/entropy.h"
#include "scheduler/intercept/fd.h"
#include "scheduler/intercept/futex.h"
#include "scheduler/intercept/identity.h"
#include "scheduler/intercept/sync.h"
#include "scheduler/worker/start.h"

#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static bool call_interceptor(long number, const long a[6], long *result) {
    switch (number) {
    case SYS_clock_gettime:
        *result = clock_gettime((clockid_t)a[0], (void *)a[1]);
        return true;
    case SYS_gettimeofday:
        *result = gettimeofday((void *)a[0], (void *)a[1]);
        return true;
    case SYS_time:
        *result = time((void *)a[0]);
        return true;
    case SYS_getcpu:
        *result = getcpu((void *)a[0], (void *)a[1]);
        return true;
    case SYS_sched_getaffinity:
        *result = sched_getaffinity((pid_t)a[0], (size_t)a[1], (void *)a[2]) ?: a[1];
        return true;
    case SYS_sched_setaffinity:
        *result = sched_setaffinity((pid_t)a[0], (size_t)a[1], (void *)a[2]);
        return true;
    case SYS_kill:
        *result = kill((pid_t)a[0], (int)a[1]);
        return true;
    case SYS_tgkill:
        *result = tgkill((pid_t)a[0], (pid_t)a[1], (int)a[2]);
        return true;
    default:
        return false;
    }
}

/* The program may have replaced an interceptor with a function that makes this very call. */
static bool call_by_name(long number, const long arguments[6], long *result) {
    static _Thread_local long in_progress = -1;
    long outer = in_progress;
    in_progress = number;
    bool handled = number != outer && call_interceptor(number, arguments, result);
    in_progress = outer;
    return handled;
}

static long controlled_call(struct rb_thread *self, long number, const long a[6], rb_site site) {
    switch (number) {
    case SYS_futex:
        return rb_futex(self, a, site);
    case SYS_futex_waitv:
        rb_refuse("%s uses futex_waitv, which racebench cannot schedule; use FUTEX_WAIT",
                  rb_module_name(site));
    case SYS_sched_yield:
        rb_step(self, RB_OP_YIELD, 0, site);
        return 0;
    case SYS_nanosleep:
        return -rb_sleep_by_clock(self, CLOCK_MONOTONIC, 0, (void *)a[0], site);
    case SYS_clock_nanosleep:
        return -rb_sleep_by_clock(self, (clockid_t)a[0], (int)a[1], (void *)a[2], site);
    default:
        return rb_guarded_call(number, a);
    }
}

RB_DEFINE_AS("syscall", long, system_call, long number, long a, long b, long c, long d, long e,
             long f) {
    if (!rb_controlled)
        return RB_REAL_AS("syscall", system_call)(number, a, b, c, d, e, f);
    /* Programs that are older than glibc's functions for these define them, by way of this. */
    if (number == SYS_gettid)
        return rb_thread_id();
    if (number == SYS_getpid)
        return rb_process_id();
    if (number == SYS_getrandom) {
        rb_fill_with_entropy((void *)a, (size_t)b);
        return b;
    }

    const long arguments[] = {a, b, c, d, e, f};
    rb_site site = rb_self ? RB_CALLER : 0;
    long result;
    if (call_by_name(number, arguments, &result))
        return result;
    if (rb_descriptor_call(number, arguments, site, &result))
        return rb_kernel_result(result);
    if (rb_self)
        return rb_kernel_result(controlled_call(rb_self, number, arguments, site));
    if (number == SYS_futex && rb_futex_would_block(arguments))
        rb_refuse_hidden_wait("futex", RB_CALLER_ADDRESS);
    return RB_REAL_AS("syscall", system_call)(number, a, b, c, d, e, f);
}
