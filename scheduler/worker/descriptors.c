#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/worker/restore.h"

#include <fcntl.h>
#include <unistd.h>

static RB_TABLE bool is_open[RB_FIRST_PRIVATE_FD];
static RB_TABLE struct {
    int fd;
    long offset;
} files[RB_FIRST_PRIVATE_FD];
static size_t file_count;

void rb_descriptors_note(void) {
    for (int fd = 0; fd < RB_FIRST_PRIVATE_FD; fd++) {
        is_open[fd] = rb_syscall(SYS_fcntl, fd, F_GETFD) >= 0;
        bool is_own = fd > STDERR_FILENO || (fd == STDIN_FILENO && rb_config.has_input);
        long offset = is_open[fd] && is_own && !rb_is_private_fd(fd)
                          ? rb_syscall(SYS_lseek, fd, 0, SEEK_CUR)
                          : -1;
        if (offset >= 0) {
            files[file_count].fd = fd;
            files[file_count++].offset = offset;
        }
    }
}

bool rb_descriptor_is_inherited(long fd) {
    return fd >= RB_FIRST_PRIVATE_FD ? rb_syscall(SYS_fcntl, fd, F_GETFD) >= 0
                                     : fd >= 0 && is_open[fd];
}

void rb_descriptors_rewind(void) {
    for (size_t i = 0; i < file_count; i++)
        rb_syscall(SYS_lseek, files[i].fd, files[i].offset, SEEK_SET);
}

void rb_input_init(void) {
    char path[RB_PATH_SIZE];
    if (!rb_config.has_input)
        return;
    snprintf(path, sizeof path, "%s/" RB_INPUT_FILE, rb_config.folder);
    long fd = rb_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    if (fd < 0)
        rb_refuse("cannot open its standard input, %s: %s", path, strerrordesc_np((int)-fd));
    rb_syscall(SYS_dup2, fd, STDIN_FILENO);
    rb_syscall(SYS_close, fd);
}
