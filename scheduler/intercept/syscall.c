/* syscall(), by which a program goes around the C library. Each call that has an interceptor under
 * its own name is controlled here too. */
#include "scheduler/intercept/futex.h"
#include "scheduler/intercept/sync.h"
#include "scheduler/worker/guard.h"
#include "scheduler/worker/start.h"

#include <sys/random.h>
#include <sys/time.h>
#include <unistd.h>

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
    default:
        return rb_guarded_call(number, a);
    }
}

RB_DEFINE_AS("syscall", long, system_call, long number, long a, long b, long c, long d, long e,
             long f) {
    const long arguments[] = {a, b, c, d, e, f};
    switch (rb_controlled ? number : -1) {
    case SYS_clock_gettime:
        return clock_gettime((clockid_t)a, (struct timespec *)b);
    case SYS_gettimeofday:
        return gettimeofday((struct timeval *)a, (void *)b);
    case SYS_time:
        return time((time_t *)a);
    case SYS_nanosleep:
        return nanosleep((const struct timespec *)a, (struct timespec *)b);
    case SYS_clock_nanosleep:
        return rb_kernel_result(-clock_nanosleep((clockid_t)a, (int)b, (const struct timespec *)c,
                                                 (struct timespec *)d));
    default:
        break;
    }
    if (rb_self)
        return rb_kernel_result(controlled_call(rb_self, number, arguments, RB_CALLER));
    if (rb_controlled && number == SYS_futex && rb_futex_would_block(arguments))
        rb_refuse_hidden_wait("futex", RB_CALLER_ADDRESS);
    return RB_REAL_AS("syscall", system_call)(number, a, b, c, d, e, f);
}
