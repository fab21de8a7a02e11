#include "replay/session/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 256 * 1024, /* a few thousand schedules for one system call */
    PIPE_SIZE = 256 * 1024
};

void rb_channel_init(struct rb_channel *channel) {
    *channel = (struct rb_channel){.requests = -1,
                                   .replies = -1,
                                   .unsent = g_byte_array_new(),
                                   .received = g_byte_array_new(),
                                   .body = g_byte_array_sized_new(4096)};
}

void rb_channel_connect(struct rb_channel *channel, int requests, int replies) {
    channel->requests = requests;
    channel->replies = replies;
    fcntl(requests, F_SETFL, O_NONBLOCK);
    fcntl(replies, F_SETFL, O_NONBLOCK);
    fcntl(replies, F_SETPIPE_SZ, PIPE_SIZE);
}

static void close_fd(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void rb_channel_clear(struct rb_channel *channel) {
    close_fd(&channel->requests);
    close_fd(&channel->replies);
    g_byte_array_unref(channel->unsent);
    g_byte_array_unref(channel->received);
    g_byte_array_unref(channel->body);
}

void rb_channel_await_end(const struct rb_channel *channel, int milliseconds) {
    if (channel->replies >= 0)
        poll(&(struct pollfd){.fd = channel->replies}, 1, milliseconds);
}

static void flush(struct rb_channel *channel) {
    /* A program that has died is noticed when its replies end. */
    sighandler_t handler = signal(SIGPIPE, SIG_IGN);
    ssize_t sent = write(channel->requests, channel->unsent->data + channel->sent,
                         channel->unsent->len - channel->sent);
    if (sent >= 0)
        channel->sent += sent;
    else if (errno != EAGAIN && errno != EINTR)
        channel->sent = channel->unsent->len;
    (void)signal(SIGPIPE, handler);
    if (channel->sent == channel->unsent->len) {
        g_byte_array_set_size(channel->unsent, 0);
        channel->sent = 0;
    }
}

void rb_channel_prepare(struct rb_channel *channel, struct pollfd fds[2]) {
    int requests = channel->held ? -1 : channel->requests;
    if (requests >= 0 && channel->unsent->len > 0)
        flush(channel);
    fds[0] = (struct pollfd){.fd = channel->replies, .events = POLLIN};
    fds[1] = (struct pollfd){.fd = channel->unsent->len > 0 ? requests : -1, .events = POLLOUT};
}

bool rb_channel_fill(struct rb_channel *channel) {
    g_byte_array_remove_range(channel->received, 0, (guint)channel->taken);
    channel->taken = 0;
    guint kept = channel->received->len;
    g_byte_array_set_size(channel->received, kept + READ_SIZE);
    ssize_t got = read(channel->replies, channel->received->data + kept, READ_SIZE);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        close_fd(&channel->replies);
    g_byte_array_set_size(channel->received, kept + (guint)MAX(got, 0));
    return got > 0;
}

enum rb_channel_state rb_channel_take(struct rb_channel *channel, struct rb_reply *reply) {
    enum rb_channel_state lacking = channel->replies >= 0 ? RB_CHANNEL_WAITING : RB_CHANNEL_ENDED;
    size_t available = channel->received->len - channel->taken;
    struct rb_header header;
    if (available < sizeof header)
        return lacking;
    const guint8 *next = channel->received->data + channel->taken;
    memcpy(&header, next, sizeof header);
    if (!rb_reply_header_is_valid(&header))
        return RB_CHANNEL_GARBLED;
    if (available - sizeof header < header.size)
        return lacking;
    channel->taken += sizeof header + header.size;

    /* Text leaves what follows it unaligned. */
    g_byte_array_set_size(channel->body, header.size);
    memcpy(channel->body->data, next + sizeof header, header.size);
    *reply = (struct rb_reply){header.type, header.size, channel->body->data};
    return rb_reply_is_valid(reply) ? RB_CHANNEL_REPLY : RB_CHANNEL_GARBLED;
}
