/* The system calls on descriptors, by number. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/fd.h"
#include "scheduler/intercept/sync.h"

#include <fcntl.h>
#include <sys/eventfd.h>

#define NOT_OURS INT64_MIN

static long control(struct rb_thread *self, const long a[6], rb_site site) {
    switch ((int)a[1]) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return rb_duplicate(self, SYS_fcntl, a, site);
    case F_GETFD:
    case F_GETFL:
        return rb_guarded_call(SYS_fcntl, a);
    case F_SETFD:
    case F_SETFL:
        rb_end_of((int)a[0]); /* so that the schedule changes a copy of its own */
        return rb_guarded_call(SYS_fcntl, a);
    default:
        return NOT_OURS;
    }
}

/* These are noted for hidden code too, since controlled code may use what it has made. */
static long manage(struct rb_thread *self, long number, const long a[6], rb_site site) {
    switch (number) {
    case SYS_pipe:
    case SYS_pipe2:
        return rb_opened_pair(rb_guarded_call(number, a), (const int *)a[0], RB_PIPE, 0);
    case SYS_socketpair:
        return rb_opened_pair(rb_guarded_call(number, a), (const int *)a[3], RB_SOCKET_PAIR,
                              (int)a[1]);
    case SYS_eventfd:
    case SYS_eventfd2: {
        int flags = number == SYS_eventfd2 ? (int)a[1] : 0;
        return rb_opened(RB_KERNEL(SYS_eventfd2, a[0], flags), RB_EVENTFD, flags & EFD_SEMAPHORE);
    }
    case SYS_epoll_create:
    case SYS_epoll_create1:
        return rb_opened(rb_guarded_call(number, a), RB_EPOLL, 0);
    case SYS_epoll_ctl:
        return rb_epoll_control(self, (int)a[0], (int)a[1], (int)a[2], (void *)a[3], site);
    case SYS_timerfd_create:
        return rb_timerfd_create((clockid_t)a[0], (int)a[1]);
    case SYS_timerfd_settime:
        return rb_timerfd_exchange(self, (int)a[0], (int)a[1], (void *)a[2], (void *)a[3], site);
    case SYS_timerfd_gettime:
        return rb_timerfd_exchange(self, (int)a[0], 0, NULL, (void *)a[1], site);
    case SYS_dup:
    case SYS_dup2:
    case SYS_dup3:
        return rb_duplicate(self, number, a, site);
    case SYS_fcntl:
        return control(self, a, site);
    case SYS_close:
        return rb_close(self, (int)a[0], site);
    default:
        return NOT_OURS;
    }
}

static uint64_t after_milliseconds(long timeout) {
    return (int)timeout < 0 ? RB_FOREVER : rb_after((uint64_t)(int)timeout * 1000000);
}

static bool is_valid(const struct timespec *timeout) {
    return !timeout || (timeout->tv_sec >= 0 && rb_is_valid_time(timeout));
}

static uint64_t after(const struct timespec *timeout) {
    return timeout ? rb_after(rb_nanoseconds(timeout)) : RB_FOREVER;
}

static long select_until(struct rb_thread *self, const long a[6], uint64_t deadline, rb_site site) {
    fd_set *const sets[] = {(fd_set *)a[1], (fd_set *)a[2], (fd_set *)a[3]};
    return rb_select(self, (int)a[0], sets, deadline, site);
}

/* Linux leaves the time that was not slept in the timeout. */
static long select_counting_down(struct rb_thread *self, const long a[6], rb_site site) {
    struct timeval *timeout = (struct timeval *)a[4];
    if (!timeout)
        return select_until(self, a, RB_FOREVER, site);
    struct timespec time = {timeout->tv_sec + timeout->tv_usec / 1000000,
                            timeout->tv_usec % 1000000 * 1000};
    if (!is_valid(&time))
        return -EINVAL;
    uint64_t deadline = after(&time);
    long result = select_until(self, a, deadline, site);
    uint64_t left = (deadline - RB_MIN(deadline, rb_time())) / 1000;
    *timeout = (struct timeval){(time_t)(left / 1000000), (suseconds_t)(left % 1000000)};
    return result;
}

static long transfer_several(struct rb_thread *self, long number, const long a[6], rb_site site) {
    struct mmsghdr *messages = (struct mmsghdr *)a[1];
    long flags = (int)a[3] & ~MSG_WAITFORONE;
    for (unsigned i = 0; i < (unsigned)a[2]; i++) {
        long size = rb_transfer(self, number,
                                (const long[6]){a[0], (long)&messages[i].msg_hdr, flags}, site);
        if (size < 0)
            return i ? (long)i : size;
        messages[i].msg_len = (unsigned)size;
        flags |= a[3] & MSG_WAITFORONE ? MSG_DONTWAIT : 0;
    }
    return (unsigned)a[2];
}

static long communicate(struct rb_thread *self, long number, const long a[6], rb_site site) {
    const struct timespec *timeout = (void *)a[number == SYS_ppoll      ? 2
                                               : number == SYS_pselect6 ? 4
                                                                        : 3];
    switch (number) {
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
        return rb_transfer(self, number, a, site);
    case SYS_recvmmsg:
        return transfer_several(self, SYS_recvmsg, a, site);
    case SYS_sendmmsg:
        return transfer_several(self, SYS_sendmsg, a, site);
    case SYS_accept:
        return rb_accept(self, (const long[6]){a[0], a[1], a[2]}, site);
    case SYS_accept4:
        return rb_accept(self, a, site);
    case SYS_connect:
    case SYS_shutdown:
        return rb_tell_peer(self, number, a, site);
    case SYS_poll:
        return rb_poll(self, (void *)a[0], (unsigned)a[1], after_milliseconds(a[2]), site);
    case SYS_ppoll:
        return is_valid(timeout) ? rb_poll(self, (void *)a[0], (unsigned)a[1], after(timeout), site)
                                 : -EINVAL;
    case SYS_select:
        return select_counting_down(self, a, site);
    case SYS_pselect6:
        return is_valid(timeout) ? select_until(self, a, after(timeout), site) : -EINVAL;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return rb_epoll_wait(self, (int)a[0], (void *)a[1], (int)a[2], after_milliseconds(a[3]),
                             site);
    case SYS_epoll_pwait2:
        return is_valid(timeout)
                   ? rb_epoll_wait(self, (int)a[0], (void *)a[1], (int)a[2], after(timeout), site)
                   : -EINVAL;
    default:
        return NOT_OURS;
    }
}

bool rb_descriptor_call(long number, const long arguments[6], rb_site site, long *result) {
    struct rb_thread *self = rb_self;
    *result = manage(self, number, arguments, site);
    if (*result == NOT_OURS && self)
        *result = communicate(self, number, arguments, site);
    return *result != NOT_OURS;
}
