/* flock and record locks. The locks are the kernel's, and a thread that must wait tries again
 * whenever one may have been released. Whoever gets one is ordered after its earlier holders. */
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/process/identity.h"

#include <fcntl.h>
#include <sys/file.h>

static void note_lock(struct rb_thread *self, int fd, bool locks, bool is_whole) {
    struct rb_end end = rb_end_of(fd);
    bool held = end.traits & RB_HOLDS_LOCK, holds = locks || (held && !is_whole);
    rb_files[end.file].lockers += holds - held;
    rb_set_traits(fd, RB_HOLDS_LOCK, holds);
    struct rb_object *order = rb_object_at(RB_FILE_OBJECT(end.file));
    rb_acquire(self, order);
    rb_release(self, order);
    rb_note_news();
}

static bool is_locked_by_schedule(int fd) {
    struct rb_end end = rb_end_of(fd);
    return rb_files[end.file].lockers > ((end.traits & RB_HOLDS_LOCK) != 0);
}

/* `attempt` does not block. A lock that another job holds is waited for in real time. */
static long lock(const struct rb_system_call *attempt, bool locks, bool waits, bool is_whole) {
    static const struct rb_wait lock_wait = RB_NEWS_WAIT("to lock a file");
    struct rb_thread *self = attempt->self;
    int fd = (int)attempt->a[0];
    rb_announce(self, RB_OP_OTHER, RB_FILE_OBJECT(rb_end_of(fd).file), attempt->site);
    rb_point_with(self, &(struct rb_range)RB_ALSO(RB_DESCRIPTOR_TABLE, 1, true), 1);
    rb_use_descriptor(self, fd, attempt->site);
    rb_view_prepare_lock(fd);
    long result;
    while ((result = rb_pass_on(attempt)) == -EAGAIN && waits) {
        if (!is_locked_by_schedule(fd) && !rb_family.count)
            rb_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 200000});
        else if (rb_await_news(self, &lock_wait, attempt->site))
            return -EINTR;
    }
    if (result == 0)
        note_lock(self, fd, locks, is_whole);
    else
        rb_event_failed(self);
    return result;
}

static bool is_scheduled(const struct rb_system_call *call) {
    return call->self && rb_controls_world() && rb_end_of((int)call->a[0]).kind == RB_FILE;
}

long rb_flock(const struct rb_system_call *call) {
    if (!is_scheduled(call))
        return rb_pass_on(call);
    struct rb_system_call attempt = *call;
    attempt.a[1] |= LOCK_NB;
    return lock(&attempt, !(call->a[1] & LOCK_UN), !(call->a[1] & LOCK_NB), true);
}

static long lock_record(const struct rb_system_call *call, int command) {
    const struct flock *record = (const struct flock *)call->a[2];
    struct rb_system_call attempt = *call;
    attempt.a[1] = command == F_SETLK || command == F_SETLKW ? F_SETLK : F_OFD_SETLK;
    return lock(&attempt, record->l_type != F_UNLCK, command != attempt.a[1],
                record->l_whence == SEEK_SET && !record->l_start && !record->l_len);
}

long rb_fcntl(const struct rb_system_call *call) {
    int fd = (int)call->a[0], command = (int)call->a[1];
    if (rb_is_private_fd(fd))
        return -EBADF;
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return rb_duplicate(call);
    bool sets_lock = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
                     command == F_OFD_SETLKW;
    if (is_scheduled(call) && sets_lock && call->a[2])
        return lock_record(call, command);
    if (is_scheduled(call) && (command == F_GETLK || command == F_OFD_GETLK))
        rb_file_step(call->self, fd, RB_READS_FILE, call->site);
    rb_end_of(fd); /* so that the schedule changes a copy of its own */
    long result = rb_pass_on(call);
    struct flock *record = (struct flock *)call->a[2];
    if (result == 0 && command == F_GETLK && record->l_type != F_UNLCK)
        record->l_pid = rb_visible_id(record->l_pid);
    return result;
}
