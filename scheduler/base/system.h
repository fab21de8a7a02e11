/* The kernel, past the C library. arch/stubs.c makes the call. */
#ifndef RB_BASE_SYSTEM_H
#define RB_BASE_SYSTEM_H

#include "scheduler/base/base.h"

#include <sys/syscall.h>

/* Returns the result or a negated errno, and leaves errno alone. Restore isolation trusts calls
 * that come from here, so their effects must not outlast a schedule unless they are meant to. */
long rb_syscall6(long number, long a, long b, long c, long d, long e, long f);
extern const char rb_syscall_return[];
#define RB_SYSCALL_ARGUMENTS(number, a, b, c, d, e, f, ...)                                        \
    (number), (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)
#define rb_syscall(...) rb_syscall6(RB_SYSCALL_ARGUMENTS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0))

static inline __attribute__((noreturn)) void rb_exit_process(int status) {
    for (;;)
        rb_syscall(SYS_exit_group, status);
}

#endif
