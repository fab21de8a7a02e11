#include "scheduler/intercept/fd.h"

#include "scheduler/detect/order.h"
#include "scheduler/worker/schedule.h"

struct rb_ends rb_ends;
static uint32_t channel_count;

struct rb_end rb_end_of(int fd) {
    if (fd < 0 || fd >= rb_ends.count)
        return (struct rb_end){0};
    if (rb_ends.of[fd].before_snapshot && rb_self && rb_after_snapshot())
        rb_renew_channels();
    return rb_ends.of[fd];
}

int rb_descriptor_for(uint32_t channel, unsigned side) {
    for (int fd = 0; fd < rb_ends.count; fd++)
        if (rb_ends.of[fd].channel == channel && rb_ends.of[fd].side == side)
            return fd;
    return -1;
}

/* Each direction orders by itself. These numbers lie above those that events use. */
static struct rb_object *inbox(uint32_t channel, unsigned side) {
    return rb_object_at(RB_DESCRIPTOR_OBJECT(RB_MAX_DESCRIPTORS + 2 * (uint64_t)channel + side));
}

void rb_release_through(struct rb_thread *self, struct rb_end end) {
    bool is_pair = end.kind == RB_PIPE || end.kind == RB_SOCKET_PAIR;
    rb_release(self, inbox(end.channel, is_pair && !end.side));
}

void rb_acquire_through(struct rb_thread *self, struct rb_end end) {
    rb_acquire(self, inbox(end.channel, end.side));
}

static void assign(long fd, struct rb_end end) {
    if (fd < 0 || fd >= (end.kind == RB_FOREIGN ? rb_ends.count : RB_MAX_DESCRIPTORS))
        return;
    struct rb_end old = rb_ends.of[fd];
    rb_ends.of[fd] = end;
    rb_ends.count = RB_MAX(rb_ends.count, (int)fd + 1);
    if (old.kind != RB_FOREIGN && rb_descriptor_for(old.channel, old.side) < 0) {
        rb_epoll_forget(old);
        rb_timer_forget(old.channel);
    }
}

long rb_opened(long fd, enum rb_end_kind kind, int flavour) {
    assign(fd, (struct rb_end){.channel = ++channel_count,
                               .number = (uint16_t)fd,
                               .kind = (uint8_t)kind,
                               .flavour = flavour,
                               .before_snapshot = !rb_after_snapshot()});
    return fd;
}

long rb_opened_pair(long result, const int fds[2], enum rb_end_kind kind, int flavour) {
    if (result == 0 && RB_MAX(fds[0], fds[1]) < RB_MAX_DESCRIPTORS) {
        struct rb_end second = rb_ends.of[rb_opened(fds[0], kind, flavour)];
        second.side = 1;
        assign(fds[1], second);
    }
    return result;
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

long rb_close(struct rb_thread *self, int fd, rb_site site) {
    struct rb_end closed = await_close(self, fd, site);
    long result = RB_KERNEL(SYS_close, fd);
    assign(fd, (struct rb_end){0});
    if (closed.kind != RB_FOREIGN)
        rb_channel_changed(self, closed);
    return result;
}

long rb_duplicate(struct rb_thread *self, long number, const long arguments[6], rb_site site) {
    int fd = (int)arguments[0], target = (int)arguments[1];
    bool replaces = (number == SYS_dup2 || number == SYS_dup3) && target != fd;
    struct rb_end closed = await_close(replaces ? self : NULL, target, site);
    struct rb_end end = rb_end_of(fd);
    long copy = rb_guarded_call(number, arguments);
    assign(copy, end);
    if (closed.kind != RB_FOREIGN)
        rb_channel_changed(self, closed);
    return copy;
}

long rb_tell_peer(struct rb_thread *self, long number, const long arguments[6], rb_site site) {
    struct rb_end end = rb_end_of((int)arguments[0]);
    rb_descriptor_step(self, RB_OP_SIGNAL, end, site);
    rb_release_through(self, end);
    /* A thread that reads from this very end sees a shutdown too. */
    rb_release(self, inbox(end.channel, end.side));
    long result = rb_guarded_call(number, arguments);
    rb_channel_changed(self, end);
    return result;
}
