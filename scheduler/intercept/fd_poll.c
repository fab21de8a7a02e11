/* poll and select. A thread that hears of input is ordered after whoever sent it. */
#include "scheduler/intercept/fd.h"
#include "scheduler/intercept/sync.h"

static long await(struct rb_thread *self, struct rb_watch *watch, uint64_t deadline, rb_site site) {
    if (watch->count == 0) {
        rb_sleep_until(self, deadline, site);
        return 0;
    }
    long count = rb_await_descriptors(self, watch, deadline, site);
    for (size_t i = 0; count > 0 && i < watch->count; i++)
        if (watch->fds[i].revents & ~(POLLOUT | POLLWRNORM | POLLWRBAND | POLLNVAL))
            rb_acquire_through(self, rb_end_of(watch->fds[i].fd));
    return count;
}

long rb_poll(struct rb_thread *self, struct pollfd *fds, size_t count, uint64_t deadline,
             rb_site site) {
    struct rb_watch watch = {.fds = fds, .count = count, .purpose = RB_IN_POLL};
    long result = await(self, &watch, deadline, site);
    if (result >= 0)
        rb_kernel_accessed(self, fds, count * sizeof *fds, true, site);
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

long rb_select(struct rb_thread *self, int count, fd_set *const sets[3], uint64_t deadline,
               rb_site site) {
    if (count < 0)
        return -EINVAL;
    size_t used = 0;
    for (int fd = 0; fd < count; fd++)
        used += asked_of(sets, fd) != 0;
    struct pollfd *fds = __builtin_alloca((used + 1) * sizeof *fds);
    struct rb_watch watch = {.fds = fds, .purpose = RB_IN_SELECT};
    for (int fd = 0; fd < count; fd++)
        if (asked_of(sets, fd))
            fds[watch.count++] = (struct pollfd){fd, asked_of(sets, fd), 0};

    long result = await(self, &watch, deadline, site);
    for (size_t set = 0; set < RB_COUNT(asked); set++)
        if (sets[set])
            rb_kernel_accessed(self, sets[set], ((size_t)count + 7) / 8, true, site);
    return result < 0 ? result : answer(sets, &watch);
}
