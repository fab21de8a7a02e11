/* A TCP connection between the program's own sockets is carried by Unix sockets, since those do
 * nothing by the real clock and leave nothing behind. This makes up the difference. */
#include "scheduler/base/lifetime.h"
#include "scheduler/decide/choice.h"
#include "scheduler/intercept/io/io.h"

#include <sys/ioctl.h>

/* The latest connections that one end has closed with a reset, until the other has been told. */
static RB_TRAVELS uint32_t resets[32];
static RB_TRAVELS size_t reset_count;

void rb_stream_is_closing(int fd) {
    struct rb_end end = rb_end_of(fd);
    struct linger linger = {0};
    if (end.traits & RB_IS_TCP && end.kind == RB_SOCKET_PAIR)
        rb_syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_LINGER, &linger, &(socklen_t){sizeof linger});
    if (linger.l_onoff && !linger.l_linger)
        resets[reset_count++ % RB_COUNT(resets)] = end.conduit;
}

bool rb_stream_takes_reset(int fd) {
    struct rb_end end = rb_end_of(fd);
    for (size_t i = 0; i < RB_MIN(reset_count, RB_COUNT(resets)) && end.traits & RB_IS_TCP; i++) {
        if (resets[i] == end.conduit) {
            resets[i] = 0;
            rb_set_traits(fd, RB_WAS_RESET, true);
            return true;
        }
    }
    return false;
}

uint32_t rb_true_events(struct rb_end end, uint32_t events) {
    if (end.kind == RB_TIMERFD || end.kind == RB_SIGNALFD)
        return events & POLLIN;
    /* A peer's close only ends the input, until this end has shut or has been reset. */
    if (end.traits & RB_IS_TCP && end.kind == RB_SOCKET_PAIR &&
        !(end.traits & (RB_WAS_RESET | RB_WAS_SHUT)) && !(events & POLLERR))
        return events & ~(uint32_t)POLLHUP;
    return events;
}

static size_t bytes_waiting(int fd) {
    int count = 0;
    rb_syscall(SYS_ioctl, fd, FIONREAD, &count);
    return (size_t)count;
}

/* An event loop may take a short read, with a hang-up that it has heard of, for the end. */
size_t rb_stream_read_size(struct rb_thread *self, int fd, size_t wanted, bool blocks) {
    unsigned traits = rb_end_of(fd).traits;
    size_t size = traits & RB_IS_STREAM ? RB_MIN(wanted, bytes_waiting(fd)) : 0;
    struct pollfd hang_up = {fd, POLLRDHUP, 0};
    if (size < 2 ||
        !(blocks || (traits & RB_IS_TCP && rb_syscall(SYS_poll, &hang_up, 1, 0) == 0)) ||
        !rb_surprise(self, RB_CHOICE_SHORT_READ))
        return wanted;
    rb_epoll_watch_again(fd);
    return size / 2;
}

/* A Unix socket is full after a few hundred writes, however small. TCP joins them, and so does
 * this. */
static bool joins_small_writes(int fd, int peer) {
    enum { ROOM = 128 * 1024 };
    size_t size = peer < 0 ? 0 : bytes_waiting(peer);
    if (size == 0 || size > ROOM)
        return false;
    void *bytes = rb_arena_borrow(ROOM);
    long got = rb_syscall(SYS_recvfrom, peer, bytes, size, MSG_DONTWAIT);
    rb_syscall(SYS_sendto, fd, bytes, RB_MAX(got, 0), MSG_DONTWAIT | MSG_NOSIGNAL);
    rb_arena_give_back(bytes, ROOM);
    int queued = 0, capacity = 0;
    rb_syscall(SYS_ioctl, fd, TIOCOUTQ, &queued);
    rb_syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_SNDBUF, &capacity, &(socklen_t){sizeof capacity});
    return queued < capacity;
}

bool rb_stream_retries_write(int fd, long *error) {
    struct rb_end end = rb_end_of(fd);
    if (!(end.traits & RB_IS_TCP) || end.kind != RB_SOCKET_PAIR)
        return false;
    if (*error == -EAGAIN)
        return joins_small_writes(fd, rb_descriptor_for(end.conduit, !end.side));
    if (*error == -EPIPE && rb_stream_takes_reset(fd))
        *error = -ECONNRESET;
    /* The first write after the peer has closed succeeds, and draws the reset. */
    if (*error == -EPIPE && !(end.traits & (RB_WAS_RESET | RB_WAS_SHUT))) {
        rb_set_traits(fd, RB_WAS_RESET, true);
        *error = 0;
    }
    return false;
}
