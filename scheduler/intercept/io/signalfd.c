#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/io/io.h"
#include "scheduler/intercept/process/signal.h"

#include <sys/signalfd.h>

static RB_TABLE struct reader {
    uint32_t conduit;
    bool is_readable;
    uint64_t signals;
} readers[64];
static size_t reader_count;

static struct reader *reader_of(int fd) {
    for (size_t i = 0; i < reader_count; i++)
        if (readers[i].conduit == rb_end_of(fd).conduit)
            return &readers[i];
    return NULL;
}

static void update(void) {
    for (struct reader *reader = readers + reader_count; reader-- > readers;) {
        int fd = rb_descriptor_for(reader->conduit, 0);
        bool is_readable = rb_pending_signals(NULL) & reader->signals;
        if (fd < 0) {
            *reader = readers[--reader_count];
        } else if (is_readable != reader->is_readable) {
            rb_end_of(fd); /* so that the schedule changes a copy of its own */
            rb_syscall(is_readable ? SYS_write : SYS_read, fd, &(uint64_t){1}, sizeof(uint64_t));
            reader->is_readable = is_readable;
            rb_look_again();
        }
    }
}

long rb_signalfd(const struct rb_system_call *call) {
    long fd = (int)call->a[0], flags = (int)call->a[3];
    if (flags & ~(SFD_CLOEXEC | SFD_NONBLOCK))
        return -EINVAL;
    update();
    if (fd == -1 && reader_count == RB_COUNT(readers))
        rb_refuse("the program has more than the limit of %zu signalfds", RB_COUNT(readers));
    /* The two calls' flags are the same bits. */
    if (fd == -1 && (fd = rb_opened(RB_KERNEL(SYS_eventfd2, 0, flags), RB_SIGNALFD, 0)) >= 0)
        readers[reader_count++] = (struct reader){.conduit = rb_end_of((int)fd).conduit};
    struct reader *reader = reader_of((int)fd);
    if (!reader)
        return fd < -1 ? fd : -EINVAL;
    reader->signals = rb_signal_word((const sigset_t *)call->a[1]);
    rb_on_pending_change = update;
    update();
    return fd;
}

long rb_read_signals(struct rb_thread *self, int fd, const struct iovec *buffer) {
    struct signalfd_siginfo *records = buffer->iov_base;
    size_t count = 0, room = buffer->iov_len / sizeof *records;
    for (uint64_t due; count < room && (due = rb_pending_signals(self) & reader_of(fd)->signals);) {
        siginfo_t info = rb_dequeue_signal(self, due);
        bool is_timers = info.si_code == SI_TIMER, is_childs = info.si_signo == SIGCHLD;
        records[count++] = (struct signalfd_siginfo){
            .ssi_signo = (uint32_t)info.si_signo,
            .ssi_code = info.si_code,
            .ssi_pid = is_timers ? 0 : (uint32_t)info.si_pid,
            .ssi_uid = is_timers ? 0 : info.si_uid,
            .ssi_overrun = is_timers ? (uint32_t)info.si_overrun : 0,
            .ssi_status = is_childs ? info.si_status : 0,
            .ssi_int = is_childs ? 0 : info.si_value.sival_int,
            .ssi_ptr = is_childs ? 0 : (uintptr_t)info.si_value.sival_ptr,
        };
    }
    return count ? (long)(count * sizeof *records) : room ? -EAGAIN : -EINVAL;
}
