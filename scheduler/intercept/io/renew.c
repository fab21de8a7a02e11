/* A conduit from before the snapshot lives in the kernel, where every schedule would find what the
 * last one left, and where the snapshot's own descriptors keep it from ever being closed. So a
 * schedule that touches one first puts a copy under the same numbers. */
#include "scheduler/intercept/io/io.h"

#include <fcntl.h>
#include <limits.h>

static bool is_readable(int fd) {
    struct pollfd entry = {fd, POLLIN, 0};
    return rb_syscall(SYS_poll, &entry, 1, 0) > 0;
}

static long copy_pipe(int reader, int copies[2]) {
    long result = rb_syscall(SYS_pipe2, copies, 0);
    if (result == 0) {
        rb_syscall(SYS_fcntl, copies[1], F_SETPIPE_SZ, rb_syscall(SYS_fcntl, reader, F_GETPIPE_SZ));
        rb_syscall(SYS_tee, reader, copies[1], INT_MAX, SPLICE_F_NONBLOCK);
    }
    return result;
}

static long copy_counter(int fd, int flavour) {
    uint64_t total = 0;
    for (uint64_t part; is_readable(fd) && rb_syscall(SYS_read, fd, &part, sizeof part) > 0;)
        total += part;
    long copy = rb_syscall(SYS_eventfd2, 0, flavour);
    rb_syscall(SYS_write, fd, &total, sizeof total);
    rb_syscall(SYS_write, copy, &total, sizeof total);
    return copy;
}

static long copy_conduit(struct rb_end end, const int fds[2], int copies[2]) {
    switch (end.kind) {
    case RB_PIPE:
        return copy_pipe(fds[0], copies);
    case RB_SOCKET_PAIR:
        if (is_readable(fds[0]) || is_readable(fds[1]))
            rb_refuse("the socket pair of descriptors %d and %d has unread data at the snapshot, "
                      "which cannot be copied; send it after rb_snapshot",
                      fds[0], fds[1]);
        return rb_syscall(SYS_socketpair, AF_UNIX, end.flavour, 0, copies);
    case RB_EPOLL:
        return copies[0] = (int)rb_syscall(SYS_epoll_create1, 0);
    default:
        return copies[0] = (int)copy_counter(fds[0], end.flavour);
    }
}

static void replace(int fd, int copy) {
    rb_syscall(SYS_fcntl, copy, F_SETFL, rb_syscall(SYS_fcntl, fd, F_GETFL));
    rb_syscall(SYS_dup3, copy, fd, rb_syscall(SYS_fcntl, fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
}

static void renew(struct rb_end end) {
    int fds[] = {rb_descriptor_for(end.conduit, 0), rb_descriptor_for(end.conduit, 1)};
    int copies[] = {-1, -1};
    /* The missing end may be a child process's, which a copy would cut off. */
    bool is_half =
        (end.kind == RB_PIPE || end.kind == RB_SOCKET_PAIR) && RB_MIN(fds[0], fds[1]) < 0;
    long result = is_half ? 0 : copy_conduit(end, fds, copies);
    if (result < 0)
        rb_refuse("cannot copy descriptor %d for a schedule (%s); open it after rb_snapshot",
                  fds[0], strerrordesc_np((int)-result));
    for (int fd = 0; fd < rb_ends.count; fd++) {
        if (rb_ends.of[fd].conduit != end.conduit)
            continue;
        rb_ends.of[fd].before_snapshot = false;
        if (is_half)
            rb_ends.of[fd] = (struct rb_end){0};
        else
            replace(fd, copies[rb_ends.of[fd].side]);
    }
    rb_syscall(SYS_close, copies[0]);
    rb_syscall(SYS_close, copies[1]);
}

void rb_renew_conduits(void) {
    if (rb_process.restores)
        rb_restore_give_up("they use a pipe or its like that was opened before the snapshot");
    for (int fd = 0; fd < rb_ends.count; fd++)
        if (rb_ends.of[fd].before_snapshot)
            renew(rb_ends.of[fd]);
    rb_epoll_renew();
}
