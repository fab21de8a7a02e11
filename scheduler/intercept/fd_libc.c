/* The C library's functions on descriptors, each as the system call that it makes. */
#include "scheduler/intercept/fd.h"
#include "scheduler/worker/start.h"

static bool is_handled(long number, const long arguments[6], uintptr_t caller, long *result) {
    if (!rb_controlled ||
        !rb_descriptor_call(number, arguments, rb_self ? rb_site_at(caller) : 0, result))
        return false;
    *result = rb_kernel_result(*result);
    return true;
}

/* Every argument is an integer or a pointer, so one signature serves all; the system call ignores
 * those that the function lacks. `...` gives the call's arguments. */
#define FUNCTION(name, number, ...)                                                                \
    RB_DEFINE_AS(#name, long, libc_##name, long a, long b, long c, long d, long e, long f,         \
                 long g) {                                                                         \
        long result;                                                                               \
        if (is_handled(number, (const long[6]){__VA_ARGS__}, RB_CALLER_ADDRESS, &result))          \
            return result;                                                                         \
        return RB_REAL_AS(#name, libc_##name)(a, b, c, d, e, f, g);                                \
    }
#define SYSTEM_CALL(name) FUNCTION(name, SYS_##name, a, b, c, d, e, f)

SYSTEM_CALL(pipe)
SYSTEM_CALL(pipe2)
SYSTEM_CALL(socketpair)
FUNCTION(eventfd, SYS_eventfd2, a, b)
SYSTEM_CALL(epoll_create)
SYSTEM_CALL(epoll_create1)
SYSTEM_CALL(epoll_ctl)
SYSTEM_CALL(timerfd_create)
SYSTEM_CALL(timerfd_settime)
SYSTEM_CALL(timerfd_gettime)
SYSTEM_CALL(dup)
SYSTEM_CALL(dup2)
SYSTEM_CALL(dup3)
SYSTEM_CALL(fcntl)
FUNCTION(fcntl64, SYS_fcntl, a, b, c)
SYSTEM_CALL(close)

SYSTEM_CALL(read)
SYSTEM_CALL(readv)
FUNCTION(recv, SYS_recvfrom, a, b, c, d)
SYSTEM_CALL(recvfrom)
SYSTEM_CALL(recvmsg)
SYSTEM_CALL(recvmmsg)
SYSTEM_CALL(write)
SYSTEM_CALL(writev)
FUNCTION(send, SYS_sendto, a, b, c, d)
SYSTEM_CALL(sendto)
SYSTEM_CALL(sendmsg)
SYSTEM_CALL(sendmmsg)
SYSTEM_CALL(accept)
SYSTEM_CALL(accept4)
SYSTEM_CALL(connect)
SYSTEM_CALL(shutdown)

SYSTEM_CALL(poll)
SYSTEM_CALL(ppoll)
SYSTEM_CALL(select)
FUNCTION(pselect, SYS_pselect6, a, b, c, d, e, f)
SYSTEM_CALL(epoll_wait)
SYSTEM_CALL(epoll_pwait)
SYSTEM_CALL(epoll_pwait2)

/* The fortified forms, which prebuilt libraries call. A buffer that is too small is left to the
 * real function, which aborts. */
#define IF_IT_FITS(size, room, number) ((size_t)(size) <= (size_t)(room) ? (number) : -1)
FUNCTION(__read_chk, IF_IT_FITS(c, d, SYS_read), a, b, c)
FUNCTION(__recv_chk, IF_IT_FITS(c, d, SYS_recvfrom), a, b, c, e)
FUNCTION(__recvfrom_chk, IF_IT_FITS(c, d, SYS_recvfrom), a, b, c, e, f, g)
FUNCTION(__poll_chk, IF_IT_FITS(b, (size_t)d / sizeof(struct pollfd), SYS_poll), a, b, c)
FUNCTION(__ppoll_chk, IF_IT_FITS(b, (size_t)e / sizeof(struct pollfd), SYS_ppoll), a, b, c, d)

RB_DEFINE_AS("eventfd_read", int, read_counter, int fd, uint64_t *value) {
    long size;
    if (!is_handled(SYS_read, (const long[6]){fd, (long)value, sizeof *value}, RB_CALLER_ADDRESS,
                    &size))
        return RB_REAL_AS("eventfd_read", read_counter)(fd, value);
    return size == sizeof *value ? 0 : -1;
}

RB_DEFINE_AS("eventfd_write", int, write_counter, int fd, uint64_t value) {
    long size;
    if (!is_handled(SYS_write, (const long[6]){fd, (long)&value, sizeof value}, RB_CALLER_ADDRESS,
                    &size))
        return RB_REAL_AS("eventfd_write", write_counter)(fd, value);
    return size == sizeof value ? 0 : -1;
}
