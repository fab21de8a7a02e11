/* poll and select. A thread that hears of input is ordered after whoever sent it. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/io/io.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/sync/time.h"

static long await(struct rb_thread *self, struct rb_watch *watch, uint64_t deadline, rb_site site) {
    if (watch->count == 0) {
        uint64_t usual = rb_begin_masked_wait(self, watch->mask);
        int error = rb_sleep_until(self, deadline, NULL, site);
        rb_end_masked_wait(self, usual, site);
        return -error;
    }
    long count = rb_await_descriptors(self, watch, deadline, site);
    for (size_t i = 0; count > 0 && i < watch->count; i++)
        if (watch->fds[i].revents & ~(POLLOUT | POLLWRNORM | POLLWRBAND | POLLNVAL))
            rb_acquire_through(self, rb_end_of(watch->fds[i].fd));
    return count;
}

long rb_poll(const struct rb_system_call *call) {
    struct rb_watch watch = {
        .fds = (void *)call->a[0], .count = (unsigned)call->a[1], .purpose = RB_IN_POLL};
    uint64_t deadline;
    if (!rb_wait_deadline(call->a[2], call->number == SYS_ppoll, &deadline))
        return -EINVAL;
    watch.mask = call->number == SYS_ppoll ? (const sigset_t *)call->a[3] : NULL;
    long result = await(call->self, &watch, deadline, call->site);
    for (struct pollfd *entry = watch.fds; result >= 0 && entry < watch.fds + watch.count;
         entry++) {
        rb_kernel_accessed(call->self, entry, offsetof(struct pollfd, revents), false, call->site);
        rb_kernel_accessed(call->self, &entry->revents, sizeof entry->revents, true, call->site);
    }
    return result;
}

/* For the three sets: what is asked of poll, and which of its answers count. */
static const short asked[] = {POLLIN, POLLOUT, POLLPRI};
static const short heard[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

/* A program may make its sets larger than an fd_set, so these do not use its macros. */
static uint8_t *byte_of(fd_set *set, int fd) {
    return (uint8_t *)set + fd / 8;
}

static short asked_of(fd_set *const sets[3], int fd) {
    int events = 0;
    for (size_t set = 0; set < RB_COUNT(asked); set++)
        if (sets[set] && *byte_of(sets[set], fd) >> fd % 8 & 1)
            events |= asked[set];
    return (short)events;
}

/* Leaves in the sets what is ready, and counts it. */
static long answer(fd_set *const sets[3], const struct rb_watch *watch) {
    long count = 0;
    for (size_t i = 0; i < watch->count; i++)
        if (watch->fds[i].revents & POLLNVAL)
            return -EBADF;
    for (const struct pollfd *entry = watch->fds; entry < watch->fds + watch->count; entry++) {
        for (size_t set = 0; set < RB_COUNT(asked); set++) {
            if (entry->events & asked[set] && entry->revents & heard[set])
                count++;
            else if (entry->events & asked[set])
                *byte_of(sets[set], entry->fd) &= (uint8_t) ~(1U << entry->fd % 8);
        }
    }
    return count;
}

static long select_until(const struct rb_system_call *call, uint64_t deadline) {
    fd_set *const sets[] = {(fd_set *)call->a[1], (fd_set *)call->a[2], (fd_set *)call->a[3]};
    int count = (int)call->a[0];
    if (count < 0)
        return -EINVAL;
    /* Linux looks no further than its table of descriptors, so a set may be smaller than `count`.
     */
    count = RB_MIN(count, RB_MAX(FD_SETSIZE, rb_ends.count));
    size_t used = 0;
    for (int fd = 0; fd < count; fd++)
        used += asked_of(sets, fd) != 0;
    struct pollfd *fds = __builtin_alloca((used + 1) * sizeof *fds);
    struct rb_watch watch = {.fds = fds, .purpose = RB_IN_SELECT};
    if (call->number == SYS_pselect6 && call->a[5])
        watch.mask = *(const sigset_t **)call->a[5];
    for (int fd = 0; fd < count; fd++)
        if (asked_of(sets, fd))
            fds[watch.count++] = (struct pollfd){fd, asked_of(sets, fd), 0};

    long result = await(call->self, &watch, deadline, call->site);
    for (size_t set = 0; set < RB_COUNT(asked); set++)
        if (sets[set])
            rb_kernel_accessed(call->self, sets[set], ((size_t)count + 7) / 8, true, call->site);
    return result < 0 ? result : answer(sets, &watch);
}

long rb_select(const struct rb_system_call *call) {
    const struct timespec *timeout = (void *)call->a[4];
    /* select has a timeval, in which Linux leaves the time that was not slept. */
    struct timeval *rest = call->number == SYS_select ? (void *)timeout : NULL;
    struct timespec converted;
    if (rest) {
        converted = (struct timespec){rest->tv_sec + rest->tv_usec / 1000000,
                                      rest->tv_usec % 1000000 * 1000};
        timeout = &converted;
    }
    if (!rb_is_valid_timeout(timeout))
        return -EINVAL;
    uint64_t deadline = rb_after_timeout(timeout);
    long result = select_until(call, deadline);
    uint64_t left = (deadline - RB_MIN(deadline, rb_time())) / 1000;
    if (rest)
        *rest = (struct timeval){(time_t)(left / 1000000), (suseconds_t)(left % 1000000)};
    return result;
}
