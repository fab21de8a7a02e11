#include "scheduler/base/channel.h"

#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BUFFER_SIZE = 60 * 1024, MAX_NOTES = 256, CANNOT_RUN = 3, PROC_PATH_SIZE = 48 };

/* Shared, so that replies gather over many forked schedules. */
struct channel {
    struct rb_config config; /* for a program that joins */
    char reply_path[PROC_PATH_SIZE];
    size_t owed; /* bytes of the reply that has begun */
    size_t buffered;
    size_t note_count;
    bool refused;
    char buffer[BUFFER_SIZE];
    uint64_t notes[2 * MAX_NOTES];
};

RB_TABLE struct rb_config rb_config;
static struct channel *channel;
static int request_fd;
static int reply_fd;

static char shared_path[PROC_PATH_SIZE];
static int first_private_fd;
static uint32_t private_fds; /* a bit for each from there on */

int rb_private_fd(long fd) {
    if (!first_private_fd) {
        struct rlimit limit;
        rb_syscall(SYS_getrlimit, RLIMIT_NOFILE, &limit);
        first_private_fd = (int)RB_MIN(RB_FIRST_PRIVATE_FD, limit.rlim_cur - RB_PRIVATE_FDS);
    }
    long moved = rb_syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, first_private_fd);
    if (moved < 0)
        return (int)fd;
    rb_syscall(SYS_close, fd);
    if (moved < first_private_fd + RB_PRIVATE_FDS)
        private_fds |= 1U << (moved - first_private_fd);
    return (int)moved;
}

bool rb_is_private_fd(long fd) {
    return (size_t)(fd - first_private_fd) < RB_PRIVATE_FDS &&
           private_fds >> (fd - first_private_fd) & 1;
}

static void name_descriptor(char path[PROC_PATH_SIZE], int fd) {
    snprintf(path, PROC_PATH_SIZE, "/proc/%ld/fd/%d", rb_syscall(SYS_getpid), fd);
}

const char *rb_channel_address(void) {
    return *shared_path ? shared_path : NULL;
}

static int open_end(const char *path, int flags) {
    long fd = rb_syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
    if (fd < 0)
        rb_refuse("cannot open %s: %s", path, strerrordesc_np((int)-fd));
    /* The program is not to inherit the command's own descriptor. */
    if (strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0)
        rb_syscall(SYS_close, strtol(path + strlen("/dev/fd/"), NULL, 10));
    return rb_private_fd(fd);
}

/* It is all holes, but counts against 'ulimit -f'. */
static void make_shared_file(void) {
    struct rlimit size;
    rb_syscall(SYS_getrlimit, RLIMIT_FSIZE, &size);
    long fd = size.rlim_cur < RB_SHARED_SIZE
                  ? -1
                  : rb_syscall(SYS_memfd_create, "racebench", MFD_CLOEXEC);
    if (fd < 0)
        return;
    rb_syscall(SYS_ftruncate, fd, RB_SHARED_SIZE);
    int kept = rb_private_fd(fd);
    rb_share_through(kept);
    name_descriptor(shared_path, kept);
}

void rb_channel_open(const char *requests, const char *replies, const struct rb_hello *hello) {
    reply_fd = open_end(replies, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    make_shared_file();
    channel = rb_reserve_shared(sizeof *channel);
    name_descriptor(channel->reply_path, reply_fd);
    rb_reply(RB_REPLY_HELLO, hello, sizeof *hello);
    rb_flush();

    request_fd = open_end(requests, O_RDONLY);
    struct rb_header header;
    rb_receive(&header, sizeof header);
    if (header.type == RB_REQUEST_CONFIG && header.size == sizeof rb_config)
        rb_receive(&rb_config, sizeof rb_config);
    if (rb_config.version != RB_CONFIG_VERSION)
        rb_refuse("the program was linked by another version of racebench; link it again");
    channel->config = rb_config;
}

void rb_channel_join(const char *address) {
    snprintf(shared_path, sizeof shared_path, "%s", address);
    rb_share_through(open_end(address, O_RDWR));
    struct channel *joined = rb_reserve_shared(sizeof *channel);
    reply_fd = open_end(joined->reply_path, O_WRONLY | O_APPEND);
    channel = joined;
    rb_config = channel->config;
}

void rb_receive(void *buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        long got = rb_syscall(SYS_read, request_fd, (char *)buffer + done, size - done);
        if (got > 0)
            done += (size_t)got;
        else if (got != -EINTR)
            rb_exit_process(0);
    }
}

void rb_flush(void) {
    channel->owed++;
    for (size_t done = 0; done < channel->buffered;) {
        long put =
            rb_syscall(SYS_write, reply_fd, channel->buffer + done, channel->buffered - done);
        if (put > 0)
            done += (size_t)put;
        else if (put != -EINTR)
            rb_exit_process(CANNOT_RUN);
    }
    channel->buffered = 0;
    channel->owed--;
}

void rb_send(const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        if (channel->buffered == BUFFER_SIZE)
            rb_flush();
        size_t part = RB_MIN(size - done, BUFFER_SIZE - channel->buffered);
        memcpy(channel->buffer + channel->buffered, (const char *)bytes + done, part);
        channel->buffered += part;
        done += part;
    }
    channel->owed -= size;
}

void rb_reply_begin(enum rb_reply_type type, size_t size) {
    struct rb_header header = {type, (uint32_t)size};
    channel->owed = sizeof header + size;
    rb_send(&header, sizeof header);
}

void rb_reply_with(enum rb_reply_type type, const void *head, size_t head_size, const void *tail,
                   size_t tail_size) {
    rb_reply_begin(type, head_size + tail_size);
    rb_send(head, head_size);
    rb_send(tail, tail_size);
}

bool rb_channel_busy(void) {
    return channel->owed != 0;
}

static bool is_news(uint64_t hash) {
    uint64_t *slot = rb_key_slot(channel->notes, RB_COUNT(channel->notes), hash | 1);
    if (*slot || channel->note_count == MAX_NOTES)
        return false;
    *slot = hash | 1;
    channel->note_count++;
    return true;
}

static RB_PRINTF(1) void send_assumption(const char *format, ...) {
    char text[RB_TEXT_SIZE];
    RB_FORMAT_INTO(text, format);
    rb_reply(RB_REPLY_ASSUMPTION, text, strlen(text) + 1);
}

void rb_warn_of(const char *what, const char *format, ...) {
    char text[RB_TEXT_SIZE];
    RB_FORMAT_INTO(text, format);
    if (!is_news(rb_hash_text(text)))
        return;
    rb_reply(RB_REPLY_WARNING, text, strlen(text) + 1);
    if (what)
        send_assumption("%s: %s", what, text);
}

void rb_assume(const char *what, const char *subject, const char *text) {
    if (is_news(rb_hash((uintptr_t)subject << 24, (uintptr_t)text)))
        send_assumption("%s: %s %s", what, subject, text);
}

void rb_refuse(const char *format, ...) {
    char text[RB_TEXT_SIZE];
    RB_FORMAT_INTO(text, format);
    if (channel) {
        channel->refused = true;
        rb_reply(RB_REPLY_REFUSAL, text, strlen(text) + 1);
        rb_flush();
    } else {
        dprintf(STDERR_FILENO, "racebench: %s\n", text);
    }
    rb_exit_process(CANNOT_RUN);
}

bool rb_refused(void) {
    return channel->refused;
}
