/* The ways to a system call's handler: the C library's functions, and syscall(). */
#include "scheduler/decide/spin.h"
#include "scheduler/intercept/children/children.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/kernel/rule.h"

#include <poll.h>

/* The kernel's locks and barriers order threads, as membarrier is meant to. These take none. */
static void settle_stores(long number) {
    switch (number) {
    case SYS_clock_gettime:
    case SYS_gettimeofday:
    case SYS_time:
    case SYS_sched_yield:
    case SYS_getpid:
    case SYS_gettid:
    case SYS_getcpu:
        return;
    default:
        rb_settle_stores();
    }
}

/* A loop that makes any other call may end by its answer. */
static bool only_waits(long number) {
    return number == SYS_sched_yield || number == SYS_nanosleep || number == SYS_clock_nanosleep;
}

static bool is_handled(long number, const long a[6], uintptr_t caller, long *result) {
    const struct rb_call_rule *rule = rb_rule_of(number);
    struct rb_thread *self = rb_self;
    rb_handler *handler = self && rule->scheduled ? rule->scheduled : rule->controlled;
    if (rb_is_being_spawned() && handler != rb_execute)
        handler = rule->paths->use ? rb_view_call : NULL;
    if (!rb_is_controlled() || !handler)
        return false;
    *result =
        rb_kernel_result(handler(&(struct rb_system_call){number,
                                                          {a[0], a[1], a[2], a[3], a[4], a[5]},
                                                          self,
                                                          self ? rb_site_at(caller) : 0,
                                                          caller,
                                                          rule->paths}));
    return true;
}

bool rb_is_handled(long number, const long a[6], uintptr_t caller, long *result) {
    if (rb_now.in_opening)
        rb_opening_call(number, a);
    if (rb_self && !only_waits(number))
        rb_cycle_drop_proof(rb_self);
    bool was_handled = is_handled(number, a, caller, result);
    if (rb_self)
        settle_stores(number);
    return was_handled;
}

long rb_make_call(long number, const long a[6], uintptr_t caller) {
    long result;
    return rb_is_handled(number, a, caller, &result) ? result
                                                     : rb_kernel_result(rb_guarded_call(number, a));
}

RB_DEFINE_AS("syscall", long, system_call, long number, long a, long b, long c, long d, long e,
             long f) {
    const long arguments[] = {a, b, c, d, e, f};
    long result;
    if (rb_is_handled(number, arguments, RB_CALLER_ADDRESS, &result))
        return result;
    return rb_self ? rb_kernel_result(rb_guarded_call(number, arguments))
                   : RB_REAL_AS("syscall", system_call)(number, a, b, c, d, e, f);
}

#define FUNCTION(name, ...) RB_ENTRY(name, SYS_##name, a, b, c, d, e, f)
#define NUMBER(...)
#include "scheduler/intercept/kernel/calls.def"

/* Those whose call has another name, or other arguments. */
RB_ENTRY(eventfd, SYS_eventfd2, a, b)
RB_ENTRY(fcntl64, SYS_fcntl, a, b, c)
RB_ENTRY(recv, SYS_recvfrom, a, b, c, d)
RB_ENTRY(send, SYS_sendto, a, b, c, d)
RB_ENTRY(pread, SYS_pread64, a, b, c, d)
RB_ENTRY(pwrite, SYS_pwrite64, a, b, c, d)
RB_ENTRY(preadv64, SYS_preadv, a, b, c, d)
RB_ENTRY(pwritev64, SYS_pwritev, a, b, c, d)
RB_ENTRY(preadv2, SYS_preadv2, a, b, c, d, 0, e)
RB_ENTRY(preadv64v2, SYS_preadv2, a, b, c, d, 0, e)
RB_ENTRY(pwritev2, SYS_pwritev2, a, b, c, d, 0, e)
RB_ENTRY(pwritev64v2, SYS_pwritev2, a, b, c, d, 0, e)
RB_ENTRY(pselect, SYS_pselect6, a, b, c, d, e, (long)&f)
RB_ENTRY(sendfile64, SYS_sendfile, a, b, c, d)
RB_ENTRY(killpg, SYS_kill, -(int)a, b)
RB_ENTRY(getpgrp, SYS_getpgid, 0)
RB_ENTRY(setpgrp, SYS_setpgid, 0, 0)
RB_ENTRY(signalfd, SYS_signalfd4, a, b, sizeof(uint64_t), c)

/* The fortified forms, which prebuilt libraries call. A buffer that is too small is left to the
 * real function, which aborts. */
#define IF_IT_FITS(size, room, number) ((size_t)(size) <= (size_t)(room) ? (number) : -1)
RB_ENTRY(__read_chk, IF_IT_FITS(c, d, SYS_read), a, b, c)
RB_ENTRY(__recv_chk, IF_IT_FITS(c, d, SYS_recvfrom), a, b, c, e)
RB_ENTRY(__recvfrom_chk, IF_IT_FITS(c, d, SYS_recvfrom), a, b, c, e, f, g)
RB_ENTRY(__poll_chk, IF_IT_FITS(b, (size_t)d / sizeof(struct pollfd), SYS_poll), a, b, c)
RB_ENTRY(__ppoll_chk, IF_IT_FITS(b, (size_t)e / sizeof(struct pollfd), SYS_ppoll), a, b, c, d)

RB_DEFINE_AS("eventfd_read", int, read_counter, int fd, uint64_t *value) {
    long size;
    if (!rb_is_handled(SYS_read, (const long[6]){fd, (long)value, sizeof *value}, RB_CALLER_ADDRESS,
                       &size))
        return RB_REAL_AS("eventfd_read", read_counter)(fd, value);
    return size == sizeof *value ? 0 : -1;
}

RB_DEFINE_AS("eventfd_write", int, write_counter, int fd, uint64_t value) {
    long size;
    if (!rb_is_handled(SYS_write, (const long[6]){fd, (long)&value, sizeof value},
                       RB_CALLER_ADDRESS, &size))
        return RB_REAL_AS("eventfd_write", write_counter)(fd, value);
    return size == sizeof value ? 0 : -1;
}
