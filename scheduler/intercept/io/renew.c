/* A conduit from before the snapshot lives in the kernel, where every schedule would find what the
 * last one left, and where the snapshot's own descriptors keep it from ever being closed. So a
 * schedule that touches one first puts a copy under the same numbers. */
#include "scheduler/intercept/io/io.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>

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

/* One that has a name cannot be copied, but it can be emptied of what the last schedule left. */
static long copy_socket(int fd, int type, int *copy) {
    struct sockaddr_storage name = {0};
    socklen_t size = sizeof name;
    rb_syscall(SYS_getsockname, fd, &name, &size);
    bool has_name = name.ss_family == AF_UNIX ? size > sizeof name.ss_family
                                              : ((struct sockaddr_in *)&name)->sin_port;
    if (!has_name)
        return *copy = (int)rb_syscall(SYS_socket, name.ss_family, type, 0);
    for (long taken = 0; taken >= 0 && is_readable(fd);) {
        taken = rb_syscall(type == SOCK_DGRAM ? SYS_recvfrom : SYS_accept, fd);
        if (type != SOCK_DGRAM)
            rb_syscall(SYS_close, taken);
    }
    return 0;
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
    case RB_SOCKET:
        return copy_socket(fds[0], end.flavour, copies);
    case RB_EPOLL:
        return copies[0] = (int)rb_syscall(SYS_epoll_create1, 0);
    default:
        return copies[0] = (int)copy_counter(fds[0], end.flavour);
    }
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
        if (rb_ends.of[fd].conduit == end.conduit)
            rb_ends.of[fd].traits &= (uint16_t)~RB_BEFORE_SNAPSHOT;
        if (rb_ends.of[fd].conduit == end.conduit && is_half)
            rb_ends.of[fd] = (struct rb_end){0};
    }
    for (unsigned side = 0; side < 2; side++)
        if (copies[side] >= 0)
            rb_replace_object(fds[side], copies[side]);
}

void rb_renew_conduits(void) {
    rb_restore_give_up("they use a pipe or its like that was opened before the snapshot");
    struct rb_thread *self = rb_hide();
    for (int fd = 0; fd < rb_ends.count; fd++)
        if (rb_ends.of[fd].traits & RB_BEFORE_SNAPSHOT)
            renew(rb_ends.of[fd]);
    rb_epoll_renew();
    rb_show(self);
}
