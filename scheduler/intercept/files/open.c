/* Opening a file. A FIFO's open waits for its other end, so it is made without blocking. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/process/identity.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

static const struct rb_wait fifo_wait = RB_NEWS_WAIT("for the other end of a FIFO");

static void note_file(struct rb_thread *self, int fd, const struct stat *status, int flags,
                      bool is_new) {
    struct rb_file *file = rb_note_file(status, is_new || (flags & O_TMPFILE) == O_TMPFILE);
    rb_opened(fd, RB_FILE, 0);
    struct rb_end end = rb_end_of(fd);
    end.file = (uint16_t)(file - rb_files);
    if (S_ISCHR(status->st_mode))
        end.traits |=
            RB_IS_DEVICE |
            (status->st_rdev == makedev(1, 8) || status->st_rdev == makedev(1, 9) ? RB_IS_RANDOM
                                                                                  : 0);
    rb_change_end(fd, end);
    rb_forget_listing(fd);
    if (flags & O_TRUNC)
        rb_file_was_used(self, fd, RB_WRITES_FILE);
}

static struct rb_file *note_fifo(int fd, const struct stat *status, int flags) {
    struct rb_file *file = rb_note_file(status, false);
    rb_opened(fd, RB_FIFO, 0);
    struct rb_end end = rb_end_of(fd);
    end.file = (uint16_t)(file - rb_files);
    end.conduit = file->conduit = file->conduit ?: end.conduit;
    end.side = (flags & O_ACCMODE) != O_RDONLY;
    file->writers += end.side && rb_descriptor_for(end.conduit, 1) < 0;
    file->writer_opens += end.side;
    rb_change_end(fd, end);
    rb_note_news();
    return file;
}

static bool has_input(int fd) {
    struct pollfd entry = {fd, POLLIN, 0};
    return rb_syscall(SYS_poll, &entry, 1, 0) > 0;
}

static long await_writer(const struct rb_system_call *call, int fd, const struct rb_file *file) {
    for (uint32_t opens = file->writer_opens;
         !file->writers && file->writer_opens == opens && !has_input(fd);) {
        long error = rb_await_news(call->self, &fifo_wait, call->site);
        if (error) {
            rb_close(&(struct rb_system_call){SYS_close, .a = {fd}});
            return error;
        }
    }
    return fd;
}

long rb_open_path(const struct rb_system_call *call, int flags, bool is_new) {
    bool may_wait = call->self && rb_controls_world() && !(flags & (O_NONBLOCK | O_PATH));
    struct rb_system_call eager = *call;
    eager.a[call->paths->flags - 1] |= may_wait ? O_NONBLOCK : 0;
    struct stat status;
    long fd;
    while ((fd = rb_view_call(&eager)) == -ENXIO && may_wait &&
           rb_view_status_of(call, &status) == 0 && S_ISFIFO(status.st_mode))
        if (rb_await_news(call->self, &fifo_wait, call->site))
            return -EINTR;
    if (fd < 0)
        return fd;
    if (may_wait)
        rb_syscall(SYS_fcntl, fd, F_SETFL, flags);
    rb_syscall(SYS_fstat, fd, &status);
    if (rb_is_terminal((int)fd, &status))
        return fd;
    if (!S_ISFIFO(status.st_mode) || flags & O_PATH) {
        note_file(call->self, (int)fd, &status, flags, is_new);
        return fd;
    }
    if (!rb_controls_world())
        return fd;
    const struct rb_file *file = note_fifo((int)fd, &status, flags);
    return may_wait && (flags & O_ACCMODE) == O_RDONLY ? await_writer(call, (int)fd, file) : fd;
}

long rb_memfd_create(const struct rb_system_call *call) {
    struct stat status;
    long fd = rb_pass_on(call);
    if (fd >= 0 && rb_syscall(SYS_fstat, fd, &status) == 0)
        note_file(call->self, (int)fd, &status, 0, true);
    return fd;
}
