/* sendfile, splice and copy_file_range, as the reads and writes that they stand for. */
#include "scheduler/intercept/io/io.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

struct side {
    int fd;
    off_t *offset; /* NULL for the descriptor's own */
};

static long transfer(const struct rb_system_call *call, struct side side, bool writes,
                     struct iovec piece) {
    struct rb_system_call part = {
        .a = {side.fd, (long)piece.iov_base, (long)piece.iov_len, side.offset ? *side.offset : 0},
        .self = call->self,
        .site = call->site,
        .caller = call->caller};
    if (!side.offset) {
        part.number = writes ? SYS_write : SYS_read;
        return rb_transfer(&part);
    }
    part.number = writes ? SYS_pwrite64 : SYS_pread64;
    long count = rb_transfer_at(&part);
    *side.offset += RB_MAX(count, 0);
    return count;
}

static long from_file(const struct rb_system_call *call, struct side from, struct side to,
                      size_t size) {
    char buffer[16 * RB_PAGE];
    size_t done = 0;
    long put;
    do {
        long got =
            transfer(call, from, false, (struct iovec){buffer, RB_MIN(size - done, sizeof buffer)});
        put = got > 0 ? transfer(call, to, true, (struct iovec){buffer, (size_t)got}) : got;
        long unsent = got > 0 ? got - RB_MAX(put, 0) : 0;
        if (from.offset)
            *from.offset -= unsent;
        else
            rb_syscall(SYS_lseek, from.fd, -unsent, SEEK_CUR);
        done += (size_t)RB_MAX(put, 0);
    } while (put == sizeof buffer && done < size);
    return done ? (long)done : put;
}

static bool is_ready(const struct rb_system_call *call, int fd, short events) {
    struct rb_watch watch = {&(struct pollfd){fd, events, 0}, 1, .purpose = RB_IN_POLL};
    return rb_await_descriptors(call->self, &watch, 0, call->site) > 0;
}

/* What has been read cannot be put back, so it is no more than a writable descriptor takes. */
static long from_stream(const struct rb_system_call *call, struct side from, struct side to,
                        size_t size, bool may_wait) {
    char buffer[PIPE_BUF];
    if ((!may_wait && !is_ready(call, from.fd, POLLIN)) ||
        ((!may_wait || rb_syscall(SYS_fcntl, to.fd, F_GETFL) & O_NONBLOCK) &&
         !is_ready(call, to.fd, POLLOUT)))
        return -EAGAIN;
    long got = transfer(call, from, false, (struct iovec){buffer, RB_MIN(size, sizeof buffer)});
    return got > 0 ? transfer(call, to, true, (struct iovec){buffer, (size_t)got}) : got;
}

long rb_relay(const struct rb_system_call *call) {
    if (!rb_controls_world())
        return rb_pass_on(call);
    const long *a = call->a;
    bool is_sendfile = call->number == SYS_sendfile;
    struct side from = {(int)a[is_sendfile], (off_t *)a[1 + is_sendfile]};
    struct side to = {(int)a[is_sendfile ? 0 : 2], is_sendfile ? NULL : (off_t *)a[3]};
    size_t size = (size_t)a[is_sendfile ? 3 : 4];
    if (rb_syscall(SYS_lseek, from.fd, 0, SEEK_CUR) >= 0)
        return from_file(call, from, to, size);
    return from_stream(call, from, to, size, is_sendfile || !(a[5] & SPLICE_F_NONBLOCK));
}
