/* The two pipes to a program. Neither side can block the other: both directions are buffered. */
#ifndef RB_REPLAY_SESSION_CHANNEL_H
#define RB_REPLAY_SESSION_CHANNEL_H

#include "replay/session/reply.h"

#include <glib.h>
#include <poll.h>

struct rb_channel {
    int requests; /* -1 once it is closed */
    int replies;
    GByteArray *unsent;
    size_t sent; /* of `unsent` */
    bool held;   /* nothing is sent meanwhile */
    GByteArray *received;
    size_t taken;     /* of `received` */
    GByteArray *body; /* of the last reply */
};

void rb_channel_init(struct rb_channel *channel);
/* Takes over the descriptors, and makes them non-blocking. */
void rb_channel_connect(struct rb_channel *channel, int requests, int replies);
void rb_channel_clear(struct rb_channel *channel);

/* Waits at most that long until no process can write a reply any more. */
void rb_channel_await_end(const struct rb_channel *channel, int milliseconds);

/* Sends what the pipe has room for, then says what to wait for. */
void rb_channel_prepare(struct rb_channel *channel, struct pollfd fds[2]);

/* Reads what has come. Returns whether anything had. */
bool rb_channel_fill(struct rb_channel *channel);

enum rb_channel_state {
    RB_CHANNEL_REPLY,
    RB_CHANNEL_WAITING,
    RB_CHANNEL_ENDED,
    RB_CHANNEL_GARBLED
};

/* Takes the next whole reply that has been read. It is valid until the next call. */
enum rb_channel_state rb_channel_take(struct rb_channel *channel, struct rb_reply *reply);

#endif
