#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/io/io.h"
#include "scheduler/intercept/sync/sync.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

RB_TABLE struct rb_ends rb_ends;
static RB_TRAVELS uint32_t conduit_count;

struct rb_end rb_end_of(int fd) {
    if (fd < 0 || fd >= rb_ends.count)
        return (struct rb_end){0};
    if (rb_ends.of[fd].traits & RB_BEFORE_SNAPSHOT && rb_self && rb_process.after_snapshot)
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
    rb_release(self, inbox(end.peer ?: end.conduit, is_pair && !end.side));
    rb_release_to_others(self);
}

void rb_release_to(struct rb_thread *self, uint32_t conduit) {
    rb_release(self, inbox(conduit, 0));
}

void rb_acquire_through(struct rb_thread *self, struct rb_end end) {
    rb_acquire(self, inbox(end.conduit, end.kind != RB_FIFO && end.side));
    rb_acquire_from_others(self);
}

static void forget(struct rb_end end) {
    rb_epoll_forget(end);
    rb_timer_forget(end.conduit);
    if (end.traits & RB_HOLDS_LOCK && rb_files[end.file].lockers)
        rb_files[end.file].lockers--;
    if (end.kind == RB_FIFO && end.side && rb_files[end.file].writers)
        rb_files[end.file].writers--;
}

void rb_opened_as(long fd, struct rb_end end) {
    if (fd < 0 || fd >= (end.kind == RB_FOREIGN ? rb_ends.count : RB_UNPAIRED))
        return;
    struct rb_end old = rb_ends.of[fd];
    rb_ends.of[fd] = end;
    rb_ends.count = RB_MAX(rb_ends.count, (int)fd + 1);
    if (old.kind != RB_FOREIGN && rb_descriptor_for(old.conduit, old.side) < 0)
        forget(old);
    if (end.kind != RB_FOREIGN && old.kind == RB_FOREIGN && rb_is_scheduling())
        rb_forget_accesses(rb_descriptor_byte((int)fd), 1);
}

long rb_opened(long fd, enum rb_end_kind kind, int flavour) {
    bool is_copied = !rb_process.after_snapshot && kind != RB_FILE && kind != RB_FIFO;
    rb_opened_as(fd, (struct rb_end){.conduit = ++conduit_count,
                                     .number = kind == RB_SOCKET || kind == RB_FIFO ? RB_UNPAIRED
                                                                                    : (uint16_t)fd,
                                     .traits = is_copied ? RB_BEFORE_SNAPSHOT : 0,
                                     .kind = (uint8_t)kind,
                                     .flavour = flavour});
    return fd;
}

static bool is_duplicate(int fd, struct rb_end end) {
    return end.kind != RB_FOREIGN && rb_ends.of[fd].conduit == end.conduit &&
           rb_ends.of[fd].side == end.side;
}

void rb_change_end(int fd, struct rb_end end) {
    struct rb_end old = rb_end_of(fd);
    for (int other = 0; other < rb_ends.count; other++)
        if (is_duplicate(other, old))
            rb_ends.of[other] = end;
}

void rb_set_traits(int fd, unsigned traits, bool value) {
    struct rb_end end = rb_end_of(fd);
    end.traits = (uint16_t)(value ? end.traits | traits : end.traits & ~traits);
    rb_change_end(fd, end);
}

void rb_replace_object(int fd, long fresh) {
    struct rb_end end = rb_ends.of[fd];
    rb_syscall(SYS_fcntl, fresh, F_SETFL, rb_syscall(SYS_fcntl, fd, F_GETFL));
    for (int other = 0; other < rb_ends.count; other++) {
        if (!is_duplicate(other, end))
            continue;
        RB_KERNEL(SYS_dup3, fresh, other,
                  rb_syscall(SYS_fcntl, other, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
        rb_epoll_watch_again(other);
    }
    rb_syscall(SYS_close, fresh);
}

/* The first process's standard descriptors, unless it has made them itself. */
static RB_TRAVELS ino_t foreign_inodes[3];

void rb_note_foreign_descriptors(void) {
    for (int fd = 0; fd < (int)RB_COUNT(foreign_inodes); fd++) {
        struct stat status;
        if (rb_end_of(fd).kind == RB_FOREIGN && rb_syscall(SYS_fstat, fd, &status) == 0)
            foreign_inodes[fd] = status.st_ino;
    }
}

static bool is_own_conduit(const struct stat *status) {
    for (size_t i = 0; i < RB_COUNT(foreign_inodes); i++)
        if (status->st_ino == foreign_inodes[i])
            return false;
    /* An eventfd and its like have no type. */
    return S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode) || !(status->st_mode & S_IFMT);
}

void rb_adopt_descriptors(void) {
    enum { MOST_INHERITED = 256 };
    for (int fd = 0; fd < MOST_INHERITED; fd++) {
        struct stat status;
        if (!rb_is_private_fd(fd) && rb_end_of(fd).kind == RB_FOREIGN &&
            rb_syscall(SYS_fstat, fd, &status) == 0 && is_own_conduit(&status))
            rb_opened(fd, S_ISSOCK(status.st_mode) ? RB_SOCKET_PAIR : RB_FIFO, 0);
    }
}

bool rb_is_terminal(int fd, const struct stat *status) {
    return rb_controls_world() && S_ISCHR(status->st_mode) &&
           rb_syscall(SYS_ioctl, fd, TIOCGWINSZ, &(struct winsize){0}) == 0;
}

long rb_open_pair(const struct rb_system_call *call) {
    bool is_pipe = call->number != SYS_socketpair;
    const int *fds = (const int *)call->a[is_pipe ? 0 : 3];
    long result = rb_pass_on(call);
    if (result == 0 && RB_MAX(fds[0], fds[1]) < RB_UNPAIRED) {
        rb_opened(fds[0], is_pipe ? RB_PIPE : RB_SOCKET_PAIR, is_pipe ? 0 : (int)call->a[1]);
        struct rb_end second = rb_ends.of[fds[0]];
        second.side = 1;
        rb_opened_as(fds[1], second);
    }
    return result;
}

long rb_eventfd(const struct rb_system_call *call) {
    int flags = call->number == SYS_eventfd2 ? (int)call->a[1] : 0;
    return rb_opened(RB_KERNEL(SYS_eventfd2, call->a[0], flags), RB_EVENTFD, flags & EFD_SEMAPHORE);
}
