#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/io/io.h"

#include <fcntl.h>

/* Those on their way, oldest first. One that finds no room arrives as foreign. */
static RB_TABLE_TRAVELS struct parcel {
    uint64_t identity;
    struct rb_end end;
} parcels[64];
static RB_TRAVELS size_t parcel_count;

static uint64_t identity_of(int fd) {
    struct stat status = {0};
    rb_syscall(SYS_fstat, fd, &status);
    return rb_hash(rb_hash(status.st_dev, status.st_ino),
                   (uint64_t)rb_syscall(SYS_fcntl, fd, F_GETFL) & O_ACCMODE);
}

static void note_sent(int fd) {
    if (rb_end_of(fd).kind != RB_FOREIGN && parcel_count < RB_COUNT(parcels))
        parcels[parcel_count++] = (struct parcel){identity_of(fd), rb_end_of(fd)};
}

static void note_received(int fd) {
    uint64_t identity = identity_of(fd);
    for (size_t i = 0; i < parcel_count; i++) {
        if (parcels[i].identity == identity) {
            rb_opened_as(fd, parcels[i].end);
            memmove(&parcels[i], &parcels[i + 1], (--parcel_count - i) * sizeof *parcels);
            return;
        }
    }
}

void rb_note_passed_descriptors(struct msghdr *message, bool were_sent) {
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        const int *fds = (const int *)CMSG_DATA(part);
        for (size_t i = 0; i < (part->cmsg_len - CMSG_LEN(0)) / sizeof *fds; i++)
            (were_sent ? note_sent : note_received)(fds[i]);
    }
}
