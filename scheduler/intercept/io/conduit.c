#include "scheduler/intercept/io/io.h"

#include <fcntl.h>
#include <sys/eventfd.h>

struct rb_ends rb_ends;
static uint32_t conduit_count;

struct rb_end rb_end_of(int fd) {
    if (fd < 0 || fd >= rb_ends.count)
        return (struct rb_end){0};
    if (rb_ends.of[fd].before_snapshot && rb_self && rb_process.after_snapshot)
        rb_renew_conduits();
    return rb_ends.of[fd];
}

int rb_descriptor_for(uint32_t conduit, unsigned side) {
    for (int fd = 0; fd < rb_ends.count; fd++)
        if (rb_ends.of[fd].conduit == conduit && rb_ends.of[fd].side == side)
            return fd;
    return -1;
}

/* Each direction orders by itself. */
static struct rb_object *inbox(uint32_t conduit, unsigned side) {
    return rb_side_object(RB_SIDE_INBOX, 2 * (uint64_t)conduit + side);
}

void rb_release_through(struct rb_thread *self, struct rb_end end) {
    bool is_pair = end.kind == RB_PIPE || end.kind == RB_SOCKET_PAIR;
    rb_release(self, inbox(end.conduit, is_pair && !end.side));
}

void rb_acquire_through(struct rb_thread *self, struct rb_end end) {
    rb_acquire(self, inbox(end.conduit, end.side));
}

static void assign(long fd, struct rb_end end) {
    if (fd < 0 || fd >= (end.kind == RB_FOREIGN ? rb_ends.count : RB_MAX_DESCRIPTORS))
        return;
    struct rb_end old = rb_ends.of[fd];
    rb_ends.of[fd] = end;
    rb_ends.count = RB_MAX(rb_ends.count, (int)fd + 1);
    if (old.kind != RB_FOREIGN && rb_descriptor_for(old.conduit, old.side) < 0) {
        rb_epoll_forget(old);
        rb_timer_forget(old.conduit);
    }
}

long rb_opened(long fd, enum rb_end_kind kind, int flavour) {
    assign(fd, (struct rb_end){.conduit = ++conduit_count,
                               .number = (uint16_t)fd,
                               .kind = (uint8_t)kind,
                               .flavour = flavour,
                               .before_snapshot = !rb_process.after_snapshot});
    return fd;
}

long rb_open_pair(const struct rb_system_call *call) {
    bool is_pipe = call->number != SYS_socketpair;
    const int *fds = (const int *)call->a[is_pipe ? 0 : 3];
    long result = rb_pass_on(call);
    if (result == 0 && RB_MAX(fds[0], fds[1]) < RB_MAX_DESCRIPTORS) {
        rb_opened(fds[0], is_pipe ? RB_PIPE : RB_SOCKET_PAIR, is_pipe ? 0 : (int)call->a[1]);
        struct rb_end second = rb_ends.of[fds[0]];
        second.side = 1;
        assign(fds[1], second);
    }
    return result;
}

long rb_eventfd(const struct rb_system_call *call) {
    int flags = call->number == SYS_eventfd2 ? (int)call->a[1] : 0;
    return rb_opened(RB_KERNEL(SYS_eventfd2, call->a[0], flags), RB_EVENTFD, flags & EFD_SEMAPHORE);
}

/* The event of closing `fd`, after which the other end may see the end of its input. */
static struct rb_end await_close(struct rb_thread *self, int fd, rb_site site) {
    if (!self || rb_end_of(fd).kind == RB_FOREIGN)
        return (struct rb_end){0};
    rb_descriptor_step(self, RB_OP_SIGNAL, rb_end_of(fd), site);
    rb_check_close(self, fd, site);
    rb_release_through(self, rb_end_of(fd));
    return rb_end_of(fd);
}

long rb_close(const struct rb_system_call *call) {
    struct rb_end closed = await_close(call->self, (int)call->a[0], call->site);
    long result = rb_pass_on(call);
    assign((int)call->a[0], (struct rb_end){0});
    if (closed.kind != RB_FOREIGN)
        rb_conduit_changed(call->self, closed);
    return result;
}

long rb_duplicate(const struct rb_system_call *call) {
    int fd = (int)call->a[0], target = (int)call->a[1];
    bool replaces = (call->number == SYS_dup2 || call->number == SYS_dup3) && target != fd;
    struct rb_end closed = await_close(replaces ? call->self : NULL, target, call->site);
    struct rb_end end = rb_end_of(fd);
    long copy = rb_pass_on(call);
    assign(copy, end);
    if (closed.kind != RB_FOREIGN)
        rb_conduit_changed(call->self, closed);
    return copy;
}

long rb_fcntl(const struct rb_system_call *call) {
    int command = (int)call->a[1];
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return rb_duplicate(call);
    if (command == F_SETFD || command == F_SETFL)
        rb_end_of((int)call->a[0]); /* so that the schedule changes a copy of its own */
    return rb_pass_on(call);
}

long rb_tell_peer(const struct rb_system_call *call) {
    struct rb_end end = rb_end_of((int)call->a[0]);
    rb_descriptor_step(call->self, RB_OP_SIGNAL, end, call->site);
    rb_release_through(call->self, end);
    /* A thread that reads from this very end sees a shutdown too. */
    rb_release(call->self, inbox(end.conduit, end.side));
    long result = rb_pass_on(call);
    rb_conduit_changed(call->self, end);
    return result;
}
