#include "scheduler/base/system.h"
#include "scheduler/worker/restore.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_open[RB_FIRST_PRIVATE_FD];
static struct {
    int fd;
    long offset;
} files[RB_FIRST_PRIVATE_FD];
static size_t file_count;

void rb_descriptors_note(void) {
    for (int fd = 0; fd < RB_FIRST_PRIVATE_FD; fd++) {
        is_open[fd] = rb_syscall(SYS_fcntl, fd, F_GETFD) >= 0;
        long offset =
            is_open[fd] && fd > STDERR_FILENO ? rb_syscall(SYS_lseek, fd, 0, SEEK_CUR) : -1;
        if (offset >= 0) {
            files[file_count].fd = fd;
            files[file_count++].offset = offset;
        }
    }
}

bool rb_descriptor_is_inherited(long fd) {
    return fd >= RB_FIRST_PRIVATE_FD || (fd >= 0 && is_open[fd]);
}

void rb_descriptors_rewind(void) {
    for (size_t i = 0; i < file_count; i++)
        rb_syscall(SYS_lseek, files[i].fd, files[i].offset, SEEK_SET);
}
