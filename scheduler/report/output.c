#include "scheduler/report/output.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static int capture_fd;
static long snapshot_size;

static long captured_size(void) {
    return rb_syscall(SYS_lseek, capture_fd, 0, SEEK_END);
}

void rb_output_init(void) {
    if (rb_config.output == RB_OUTPUT_INHERIT)
        return;
    long fd = rb_config.output == RB_OUTPUT_CAPTURE
                  ? rb_syscall(SYS_memfd_create, "output", MFD_CLOEXEC)
                  : rb_syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        rb_refuse("cannot redirect the program's output: %s", strerrordesc_np((int)-fd));
    capture_fd = rb_private_fd(fd);
    rb_syscall(SYS_fcntl, capture_fd, F_SETFL, O_APPEND);
    rb_syscall(SYS_dup2, capture_fd, STDOUT_FILENO);
    rb_syscall(SYS_dup2, capture_fd, STDERR_FILENO);
}

void rb_output_snapshot(void) {
    if (rb_config.output == RB_OUTPUT_CAPTURE)
        snapshot_size = captured_size();
}

long rb_output_begin(void) {
    if (rb_config.output == RB_OUTPUT_CAPTURE && captured_size() != snapshot_size)
        rb_syscall(SYS_ftruncate, capture_fd, snapshot_size);
    return snapshot_size;
}

uint64_t rb_output_trim(long start) {
    enum { USUAL_NS = 10000000, FLOODED_NS = 2000000 };
    if (rb_config.output != RB_OUTPUT_CAPTURE)
        return UINT64_MAX;
    long needless = captured_size() - RB_MAX_OUTPUT - start;
    if (needless <= 0)
        return USUAL_NS;
    rb_syscall(SYS_fallocate, capture_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start,
               needless);
    return FLOODED_NS;
}

void rb_output_send(void) {
    if (rb_config.output == RB_OUTPUT_DISCARD)
        return;
    /* The thread that holds the stream's lock may never run again. */
    fflush_unlocked(stdout);
    if (rb_config.output != RB_OUTPUT_CAPTURE)
        return;
    long size = captured_size();
    long kept = RB_MIN(size, RB_MAX_OUTPUT);
    char *text = rb_arena_allocate((size_t)kept);
    kept = rb_syscall(SYS_pread64, capture_fd, text, kept, size - kept);
    rb_reply(RB_REPLY_OUTPUT, text, (size_t)RB_MAX(kept, 0));
}
