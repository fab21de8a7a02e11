/* Reading and writing. Every form is one message, which a socket sends and anything else writes. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/io/io.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"
#include "scheduler/report/expectation.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct transfer {
    int fd;
    bool writes;
    bool on_socket;
    bool needs_bytes; /* or else it does nothing to a socket */
    int flags;
    struct msghdr *message;
    long status; /* from F_GETFL */
    rb_site site;
};

static size_t size_of(const struct msghdr *message) {
    size_t size = 0;
    for (size_t i = 0; i < message->msg_iovlen; i++)
        size += message->msg_iov[i].iov_len;
    return size;
}

/* What is left of the piece in which the first `done` bytes end. */
static struct iovec rest_of(const struct msghdr *message, size_t done) {
    const struct iovec *piece = message->msg_iov;
    for (; done >= piece->iov_len; piece++)
        done -= piece->iov_len;
    return (struct iovec){(char *)piece->iov_base + done, piece->iov_len - done};
}

static bool may_block(const struct transfer *transfer) {
    long wrong_mode = transfer->writes ? O_RDONLY : O_WRONLY;
    return transfer->status >= 0 && (transfer->status & O_ACCMODE) != wrong_mode &&
           !(transfer->status & O_NONBLOCK) && !(transfer->flags & (MSG_DONTWAIT | MSG_ERRQUEUE));
}

static int socket_option(int fd, int name, void *value, socklen_t size) {
    return (int)rb_syscall(SYS_getsockopt, fd, SOL_SOCKET, name, value, &size);
}

static uint64_t deadline_of(const struct transfer *transfer) {
    struct timeval limit = {0};
    if (transfer->on_socket)
        socket_option(transfer->fd, transfer->writes ? SO_SNDTIMEO : SO_RCVTIMEO, &limit,
                      sizeof limit);
    uint64_t duration = rb_nanoseconds(&(struct timespec){limit.tv_sec, limit.tv_usec * 1000});
    return duration ? rb_after(duration) : RB_FOREVER;
}

static bool wants_all(const struct transfer *transfer) {
    int type = 0;
    return transfer->writes ||
           ((transfer->flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
            socket_option(transfer->fd, SO_TYPE, &type, sizeof type) == 0 && type == SOCK_STREAM);
}

static long move_without_blocking(const struct transfer *transfer, struct msghdr *message) {
    int fd = transfer->fd;
    if (transfer->on_socket)
        return transfer->writes
                   ? RB_KERNEL(SYS_sendmsg, fd, message,
                               transfer->flags | MSG_DONTWAIT | MSG_NOSIGNAL)
                   : RB_KERNEL(SYS_recvmsg, fd, message, transfer->flags | MSG_DONTWAIT);
    if (!transfer->writes)
        return RB_KERNEL(SYS_readv, fd, message->msg_iov, message->msg_iovlen);
    /* poll tells that a pipe has room, but not how much. */
    if (may_block(transfer))
        rb_syscall(SYS_fcntl, fd, F_SETFL, transfer->status | O_NONBLOCK);
    long count = RB_KERNEL(SYS_writev, fd, message->msg_iov, message->msg_iovlen);
    if (may_block(transfer))
        rb_syscall(SYS_fcntl, fd, F_SETFL, transfer->status);
    return count;
}

static long write_now(const struct transfer *transfer, struct msghdr *message) {
    long count = move_without_blocking(transfer, message);
    if (count >= 0)
        return count;
    if (rb_stream_retries_write(transfer->fd, &count))
        return move_without_blocking(transfer, message);
    return count ?: (long)size_of(message);
}

static long read_now(struct rb_thread *self, const struct transfer *transfer,
                     struct msghdr *message) {
    if (rb_end_of(transfer->fd).kind == RB_SIGNALFD)
        return rb_read_signals(self, transfer->fd, message->msg_iov);
    if (message->msg_iovlen == 0 || message->msg_controllen ||
        transfer->flags & (MSG_WAITALL | MSG_PEEK))
        return move_without_blocking(transfer, message);
    struct iovec part = *message->msg_iov;
    part.iov_len = rb_stream_read_size(self, transfer->fd, part.iov_len, may_block(transfer));
    if (part.iov_len == message->msg_iov->iov_len)
        return move_without_blocking(transfer, message);
    message->msg_namelen = 0;
    return move_without_blocking(transfer, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1});
}

/* The work of one event. */
static long move(struct rb_thread *self, const struct transfer *transfer, struct msghdr *message) {
    struct rb_end end = rb_end_of(transfer->fd);
    long count =
        transfer->writes ? write_now(transfer, message) : read_now(self, transfer, message);
    if (count == 0 && !transfer->writes && size_of(message) && rb_stream_takes_reset(transfer->fd))
        count = -ECONNRESET;
    if (count == -ECONNRESET || (transfer->writes ? count == -EPIPE : count >= 0))
        rb_acquire_through(self, end);
    rb_use_descriptor(self, transfer->fd, transfer->site);
    if (count < 0) {
        rb_event_failed(self);
        return count;
    }
    if (message->msg_controllen && rb_controls_world())
        rb_note_passed_descriptors(message, transfer->writes);
    size_t left = (size_t)count;
    for (size_t i = 0; left && i < message->msg_iovlen; i++) {
        size_t size = RB_MIN(left, message->msg_iov[i].iov_len);
        rb_kernel_accessed(self, message->msg_iov[i].iov_base, size, !transfer->writes,
                           transfer->site);
        left -= size;
    }
    if (transfer->writes)
        rb_release_through(self, end);
    else if (end.kind == RB_TIMERFD)
        rb_timer_was_read(end.conduit);
    /* A loop that reads the end of its input again and again is a spin. */
    if (count > 0 || transfer->writes)
        rb_conduit_changed(self, end);
    return count;
}

static long await(struct rb_thread *self, const struct transfer *transfer, uint64_t deadline) {
    struct pollfd entry = {transfer->fd, transfer->writes ? POLLOUT : POLLIN, 0};
    struct rb_watch watch = {
        .fds = &entry, .count = 1, .purpose = transfer->writes ? RB_TO_WRITE : RB_TO_READ};
    long count = rb_await_descriptors(self, &watch, deadline, transfer->site);
    return count == 0 ? -EAGAIN : count;
}

static long carry_out(struct rb_thread *self, const struct transfer *transfer) {
    size_t size = size_of(transfer->message), done = 0;
    /* With no room for any of it, a read still waits for a datagram. */
    bool is_message = transfer->on_socket && (rb_end_of(transfer->fd).flavour &
                                              ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) > SOCK_STREAM;
    bool blocks = (size > 0 || is_message) && may_block(transfer);
    uint64_t deadline = blocks ? deadline_of(transfer) : 0;
    /* A write is tried first, since one that fits succeeds before poll would call it possible. */
    bool waits = blocks && !transfer->writes;
    long count;
    for (;; waits = true) {
        if (!waits)
            rb_descriptor_step(self, transfer->writes ? RB_OP_SIGNAL : RB_OP_WAKE,
                               rb_end_of(transfer->fd), transfer->site);
        else if ((count = await(self, transfer, deadline)) < 0)
            break;
        struct iovec piece = done ? rest_of(transfer->message, done) : (struct iovec){0};
        struct msghdr rest = {.msg_iov = &piece, .msg_iovlen = 1};
        count = move(self, transfer, done ? &rest : transfer->message);
        done += count > 0 ? (size_t)count : 0;
        bool goes_on = count == -EAGAIN || (count > 0 && done < size && wants_all(transfer));
        if (!blocks || !goes_on)
            break;
    }
    if (count == -EPIPE && !(transfer->flags & MSG_NOSIGNAL))
        rb_raise(self, SIGPIPE, transfer->site);
    return done ? (long)done : count;
}

static long fill_with_entropy(const struct msghdr *message, uintptr_t caller) {
    for (const struct iovec *piece = message->msg_iov;
         piece < message->msg_iov + message->msg_iovlen; piece++) {
        rb_access_for(caller, piece->iov_base, piece->iov_len, RB_WRITES);
        rb_fill_with_entropy(piece->iov_base, piece->iov_len);
    }
    return (long)size_of(message);
}

/* A call that cannot wait. If it has been an event, its accesses are part of that. */
static long pass_on(const struct rb_system_call *call, const struct iovec *pieces, unsigned use) {
    int fd = (int)call->a[0];
    bool writes = use & RB_WRITES_FILE;
    bool was_event = call->self && rb_controls_world() && rb_end_of(fd).kind == RB_FILE;
    long count = rb_pass_on(call);
    if (!writes)
        rb_file_was_used(call->self, fd, count > 0 ? use : RB_READS_FILE);
    for (size_t left = count > 0 ? (size_t)count : 0; left; pieces++) {
        size_t size = RB_MIN(left, pieces->iov_len);
        if (was_event && rb_sees_calls_from(call->caller))
            rb_detect_range(call->self, (uintptr_t)pieces->iov_base, size, writes ? 0 : RB_WRITES,
                            call->site);
        else
            rb_access_for(call->caller, pieces->iov_base, size, writes ? 0 : RB_WRITES);
        left -= size;
    }
    if (writes && count > 0)
        rb_file_was_used(call->self, fd, use);
    if (count == -EPIPE && call->self)
        rb_raise(call->self, SIGPIPE, call->site);
    return count;
}

static void warn_if_empty_input(const struct transfer *transfer, const struct stat *status) {
    if (transfer->fd == STDIN_FILENO && S_ISCHR(status->st_mode) &&
        status->st_rdev == makedev(1, 3))
        rb_warn("the program reads its standard input, which is empty; give it one with --stdin");
}

enum foreigner { CLOSED, NEVER_WAITS, MAY_WAIT };

static enum foreigner examine_foreigner(struct transfer *transfer) {
    struct stat status;
    if (transfer->fd == STDOUT_FILENO || transfer->fd == STDERR_FILENO)
        return NEVER_WAITS;
    if (rb_syscall(SYS_fstat, transfer->fd, &status) < 0)
        return CLOSED;
    if (!transfer->writes)
        warn_if_empty_input(transfer, &status);
    /* An inotify descriptor and its like have no type. */
    if (status.st_mode & S_IFMT && !S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode) &&
        !rb_is_terminal(transfer->fd, &status))
        return NEVER_WAITS;
    transfer->on_socket |= S_ISSOCK(status.st_mode);
    if (!transfer->writes)
        rb_warn_of_foreign(transfer->fd, transfer->site);
    return MAY_WAIT;
}

static long perform(const struct rb_system_call *call, struct transfer *transfer) {
    struct rb_thread *self = call->self;
    int fd = transfer->fd;
    unsigned use = RB_MOVES_OFFSET | (transfer->writes ? RB_WRITES_FILE : 0);
    if (rb_is_private_fd(fd))
        return -EBADF;
    if (!transfer->writes && rb_end_of(fd).traits & RB_IS_RANDOM)
        return fill_with_entropy(transfer->message, call->caller);
    if (!self)
        return pass_on(call, transfer->message->msg_iov, use);
    rb_test_cancel(self);
    enum foreigner foreigner =
        rb_end_of(fd).kind == RB_FOREIGN ? examine_foreigner(transfer) : NEVER_WAITS;
    if (rb_end_of(fd).kind == RB_FILE || foreigner == CLOSED)
        rb_file_step(self, fd, use, transfer->site);

    /* Other threads may have run, and have given the number to something else. */
    enum rb_end_kind kind = rb_end_of(fd).kind;
    if (kind == RB_FILE || (kind == RB_FOREIGN && foreigner != MAY_WAIT))
        return pass_on(call, transfer->message->msg_iov, use);
    if ((kind == RB_TIMERFD || kind == RB_SIGNALFD) && transfer->writes && !transfer->on_socket)
        return -EINVAL;
    if (kind == RB_SOCKET && rb_end_of(fd).traits & RB_IS_TCP && !transfer->writes)
        return -ENOTCONN;
    transfer->on_socket |= kind == RB_SOCKET_PAIR || kind == RB_SOCKET;
    /* These cannot wait. As a message they would send or take an empty one, and readv and writev
     * would not tell an eventfd that the buffer is too small. */
    if (size_of(transfer->message) == 0 &&
        (transfer->on_socket ? transfer->needs_bytes : kind != RB_FOREIGN))
        return pass_on(call, transfer->message->msg_iov, use);
    transfer->status = rb_syscall(SYS_fcntl, fd, F_GETFL);
    return carry_out(self, transfer);
}

long rb_transfer_at(const struct rb_system_call *call) {
    long number = call->number;
    bool is_single = number == SYS_pread64 || number == SYS_pwrite64;
    bool writes = number == SYS_pwrite64 || number == SYS_pwritev || number == SYS_pwritev2;
    /* With this offset the newest forms work on any descriptor. */
    if ((number == SYS_preadv2 || number == SYS_pwritev2) && call->a[3] == -1 && !(int)call->a[5]) {
        struct rb_system_call plain = *call;
        plain.number = writes ? SYS_writev : SYS_readv;
        return rb_transfer(&plain);
    }
    struct iovec piece = {(void *)call->a[1], (size_t)call->a[2]};
    rb_test_cancel(call->self);
    if (rb_end_of((int)call->a[0]).kind == RB_FILE)
        rb_file_step(call->self, (int)call->a[0], writes, call->site);
    return pass_on(call, is_single ? &piece : piece.iov_base, writes);
}

long rb_transfer(const struct rb_system_call *call) {
    long number = call->number;
    struct iovec piece = {(void *)call->a[1], (size_t)call->a[2]};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
    struct transfer transfer = {
        .fd = (int)call->a[0],
        .writes = number == SYS_write || number == SYS_writev || number == SYS_sendto ||
                  number == SYS_sendmsg,
        .needs_bytes = number == SYS_read || number == SYS_readv || number == SYS_writev,
        .message = &message,
        .site = call->site,
    };
    socklen_t *name_size = number == SYS_recvfrom && call->a[4] ? (void *)call->a[5] : NULL;
    if (number == SYS_readv || number == SYS_writev) {
        if ((unsigned)call->a[2] > IOV_MAX)
            return -EINVAL;
        message = (struct msghdr){.msg_iov = piece.iov_base, .msg_iovlen = (unsigned)call->a[2]};
    } else if (number == SYS_recvfrom || number == SYS_sendto) {
        transfer.on_socket = true;
        transfer.flags = (int)call->a[3];
        message.msg_name = (void *)call->a[4];
        message.msg_namelen = transfer.writes ? (socklen_t)call->a[5] : name_size ? *name_size : 0;
    } else if (number == SYS_recvmsg || number == SYS_sendmsg) {
        transfer.on_socket = true;
        transfer.flags = (int)call->a[2];
        transfer.message = piece.iov_base;
    }
    long result = perform(call, &transfer);
    if (number == SYS_write && result > 0 &&
        (transfer.fd == STDOUT_FILENO || transfer.fd == STDERR_FILENO))
        rb_watch_output(piece.iov_base, (size_t)result, call->caller);
    if (name_size && result >= 0 && call->self)
        *name_size = message.msg_namelen;
    return result;
}

long rb_await_connection(struct rb_thread *self, int fd, rb_site site) {
    struct transfer transfer = {.fd = fd, .on_socket = true, .site = site};
    transfer.status = rb_syscall(SYS_fcntl, fd, F_GETFL);
    return await(self, &transfer, may_block(&transfer) ? deadline_of(&transfer) : 0);
}
