/* Waiting until a descriptor is ready. */
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/decide/pick.h"
#include "scheduler/intercept/io/io.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"

#include <stdio.h>

/* A wait for the world outside takes turns of this length in real time and in virtual time, so that
 * the world can answer before a timeout does, and sleeping threads still wake. */
enum { SLICE_MS = 10, MILLISECOND = 1000000 };

/* What is watched together with other things is watched here, with all that is foreign. */
#define EVERY_CONDUIT RB_DESCRIPTOR_OBJECT(0)

static struct rb_watch *watch_of(const struct rb_thread *thread) {
    return (struct rb_watch *)thread->wait.data;
}

static long count_ready(const struct rb_watch *watch, int milliseconds) {
    long count = RB_KERNEL(SYS_poll, watch->fds, watch->count, milliseconds);
    for (size_t i = 0; count > 0 && i < watch->count; i++) {
        struct pollfd *entry = &watch->fds[i];
        if (entry->revents) {
            entry->revents = (short)rb_true_events(rb_end_of(entry->fd), (uint16_t)entry->revents);
            count -= !entry->revents;
        }
    }
    /* To select, a hang-up is only something to read, and an error is no exception. */
    for (size_t i = 0; watch->purpose == RB_IN_SELECT && count > 0 && i < watch->count; i++) {
        struct pollfd *entry = &watch->fds[i];
        int heard = entry->events | POLLNVAL | (entry->events & POLLIN ? POLLHUP : 0) |
                    (entry->events & (POLLIN | POLLOUT) ? POLLERR : 0);
        count -= entry->revents && !(entry->revents & heard);
    }
    return count == -EINTR ? 0 : count;
}

/* A watched descriptor that something other than the program's threads may feed, or -1. */
static int foreigner(const struct rb_watch *watch) {
    bool shared = rb_has_outsiders();
    for (size_t i = 0; i < watch->count; i++) {
        int fd = watch->fds[i].fd;
        struct rb_end end = rb_end_of(fd);
        if (fd >= 0 && (rb_leads_outside(end) || shared))
            return fd;
        if (end.kind == RB_EPOLL && rb_epoll_foreigner(end.conduit) >= 0)
            return rb_epoll_foreigner(end.conduit);
    }
    return -1;
}

/* A wait also ends, and begins again, when its terms have changed. */
static bool is_ready(const struct rb_thread *thread) {
    const struct rb_watch *watch = watch_of(thread);
    return count_ready(watch, 0) != 0 || rb_next_expiry() < watch->wakes_at ||
           (!watch->foreign && foreigner(watch) >= 0);
}

/* SA_RESTART is looked at here, since a wait for the outside has a deadline of its own making. */
enum { ENDINGS = RB_BY_CANCELLATION | RB_BY_HANDLER };

static const struct rb_wait waits[] = {
    [RB_TO_READ] = {"to read from a descriptor", is_ready, NULL, ENDINGS},
    [RB_TO_WRITE] = {"to write to a full descriptor", is_ready, NULL, ENDINGS},
    [RB_IN_EPOLL] = {"in epoll_wait", is_ready, NULL, ENDINGS},
    [RB_IN_POLL] = {"in poll", is_ready, NULL, ENDINGS},
    [RB_IN_SELECT] = {"in select", is_ready, NULL, ENDINGS},
};

static bool is_watching(const struct rb_thread *thread) {
    return thread->next.state == RB_THREAD_BLOCKED && thread->wait.kind &&
           thread->wait.kind->ready == is_ready;
}

bool rb_look_again(void) {
    bool any = false;
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        if (is_watching(rb_threads.all[i]) && is_ready(rb_threads.all[i])) {
            rb_set_state(rb_threads.all[i], RB_THREAD_RUNNABLE);
            any = true;
        }
    }
    return any;
}

/* Some calls that feed a descriptor are no events, as vmsplice and tee. */
static void look_before_idling(void) {
    rb_look_again();
}

void rb_warn_of_foreign(int fd, rb_site site) {
    char link[32], name[64] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    rb_syscall(SYS_readlink, link, name, sizeof name - 1);
    /* What follows is an inode's number, which differs in every schedule. */
    char *inode = strstr(name, ":[");
    if (inode && inode[2] <= '9')
        *inode = '\0';
    rb_warn_of("outside",
               "%s waits on descriptor %d (%s), which something outside the program's threads may "
               "feed; that wait takes real time, and its schedules may not replay",
               rb_module_name(site), fd, name);
}

static void announce(struct rb_thread *self, const struct rb_watch *watch, rb_site site) {
    bool is_single = watch->purpose == RB_TO_READ || watch->purpose == RB_TO_WRITE;
    uintptr_t object =
        is_single ? RB_DESCRIPTOR_OBJECT(rb_end_of(watch->fds->fd).number) : EVERY_CONDUIT;
    rb_announce(self, RB_OP_WAKE, object, site);
    self->next.size = is_single ? 1 : RB_MAX_DESCRIPTORS;
    self->wait.data = (uintptr_t)watch;
}

static long await(struct rb_thread *self, struct rb_watch *watch, uint64_t deadline, rb_site site) {
    rb_before_idling = look_before_idling;
    bool is_restartable = watch->purpose <= RB_TO_WRITE && deadline == RB_FOREVER;
    for (;;) {
        rb_test_cancel(self);
        int foreign = foreigner(watch);
        watch->foreign = foreign >= 0;
        watch->wakes_at = RB_MIN(deadline, rb_next_expiry());
        if (watch->foreign && watch->wakes_at > rb_time() && count_ready(watch, 0) == 0) {
            rb_warn_of_foreign(foreign, site);
            uint64_t slice = RB_MIN(watch->wakes_at - rb_time(), (uint64_t)SLICE_MS * MILLISECOND);
            watch->wakes_at = rb_after(slice);
            if (rb_runnable.count <= 1)
                count_ready(watch, (int)((slice + MILLISECOND - 1) / MILLISECOND));
        }
        announce(self, watch, site);
        rb_point_when(self, &waits[watch->purpose], watch->wakes_at);
        if (self->wait.interrupted && !(is_restartable && self->wait.may_restart))
            return -EINTR;
        rb_fire_timers(self);
        long count = count_ready(watch, 0);
        if (count != 0 || rb_time() >= deadline)
            return count;
    }
}

long rb_await_descriptors(struct rb_thread *self, struct rb_watch *watch, uint64_t deadline,
                          rb_site site) {
    uint64_t usual = rb_begin_masked_wait(self, watch->mask);
    long count = await(self, watch, deadline, site);
    if (watch->mask)
        rb_end_masked_wait(self, usual, site);
    return count;
}

static RB_TRAVELS uint32_t news;

bool rb_has_news(const struct rb_thread *thread) {
    return thread->wait.data != news;
}

void rb_note_news(void) {
    news++;
    if (rb_is_scheduling())
        rb_recheck(rb_object_at(RB_DESCRIPTOR_TABLE));
}

long rb_await_news(struct rb_thread *self, const struct rb_wait *wait, rb_site site) {
    rb_announce(self, RB_OP_WAKE, RB_DESCRIPTOR_TABLE, site);
    self->wait.data = news;
    uint64_t deadline =
        rb_has_outsiders() ? rb_after((uint64_t)SLICE_MS * MILLISECOND) : RB_FOREVER;
    return rb_point_when(self, wait, deadline) || rb_wait_error(self) != EINTR ? 0 : -EINTR;
}

void rb_descriptor_step(struct rb_thread *self, enum rb_op op, struct rb_end end, rb_site site) {
    rb_step(self, op, RB_DESCRIPTOR_OBJECT(end.number), site);
    rb_fire_timers(self);
}

void rb_conduit_changed(struct rb_thread *self, struct rb_end end) {
    rb_spin_changed(self);
    rb_recheck(rb_object_at(RB_DESCRIPTOR_OBJECT(end.number)));
    rb_recheck(rb_object_at(EVERY_CONDUIT));
}

static void check_waiters(struct rb_thread *self, uintptr_t object, int fd, rb_site site) {
    for (const struct rb_thread *waiter = rb_object_at(object)->waiters; waiter;
         waiter = waiter->wait.next)
        if (is_watching(waiter) && watch_of(waiter)->purpose < RB_IN_POLL &&
            watch_of(waiter)->fds->fd == fd)
            rb_fail(RB_MISUSE, site, "closes it",
                    "%s closes descriptor %d, on which %s waits; that does not wake it",
                    rb_thread_name(self).text, fd, rb_thread_name(waiter).text);
}

void rb_check_close(struct rb_thread *self, int fd, rb_site site) {
    check_waiters(self, RB_DESCRIPTOR_OBJECT(rb_end_of(fd).number), fd, site);
    check_waiters(self, EVERY_CONDUIT, fd, site);
}

void rb_kernel_accessed(struct rb_thread *self, const void *start, size_t size, bool wrote,
                        rb_site site) {
    if (size && !rb_is_prebuilt(site))
        rb_detect_range(self, (uintptr_t)start, size, wrote ? RB_WRITES : 0, site);
}

bool rb_wait_deadline(long timeout, bool is_timespec, uint64_t *deadline) {
    if (is_timespec && !rb_is_valid_timeout((void *)timeout))
        return false;
    *deadline = is_timespec        ? rb_after_timeout((void *)timeout)
                : (int)timeout < 0 ? RB_FOREVER
                                   : rb_after((uint64_t)(int)timeout * MILLISECOND);
    return true;
}
