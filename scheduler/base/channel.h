/* The library's end of the protocol. Any of the worker's processes may use it, one at a time. */
#ifndef RB_BASE_CHANNEL_H
#define RB_BASE_CHANNEL_H

#include "scheduler/base/mode.h"

#include <stdarg.h>
#include <stdio.h>

/* What the command asked for, if the process is connected. */
extern struct rb_config rb_config;

/* Opens both ends, reads rb_config and says hello. */
void rb_channel_open(const char *requests, const char *replies, const struct rb_hello *hello);

/* A program that a schedule executes joins the channel by its address. That is NULL if none can. */
const char *rb_channel_address(void);
void rb_channel_join(const char *address);

/* Whether files, sockets, timers and children are part of the schedule. */
static inline bool rb_controls_world(void) {
    return rb_config.rules >= RB_RULES_WORLD;
}

/* Reads exactly `size` bytes of a request. When the requests have ended, so does the process. */
void rb_receive(void *buffer, size_t size);

/* Replies are buffered until rb_flush. rb_reply_begin is followed by `size` bytes of rb_send. */
void rb_reply_begin(enum rb_reply_type type, size_t size);
void rb_send(const void *bytes, size_t size);
void rb_reply_with(enum rb_reply_type type, const void *head, size_t head_size, const void *tail,
                   size_t tail_size);
void rb_flush(void);

static inline void rb_reply(enum rb_reply_type type, const void *body, size_t size) {
    rb_reply_with(type, body, size, NULL, 0);
}

/* Whether a reply is half sent, so that a signal handler must not begin another. */
bool rb_channel_busy(void);

/* Formats a variadic function's arguments into an array. That may allocate, and must not do so on
 * the program's part of the heap. */
#define RB_FORMAT_INTO(text, format)                                                               \
    do {                                                                                           \
        struct rb_thread *shown_ = rb_hide();                                                      \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        vsnprintf(text, sizeof(text), format, arguments_);                                         \
        va_end(arguments_);                                                                        \
        rb_show(shown_);                                                                           \
    } while (0)

/* Says that something is not controlled, once a worker for each text. With a `what`, from the list
 * in docs/formats.md, that is also an assumption of a pass. */
RB_PRINTF(2) void rb_warn_of(const char *what, const char *format, ...);
#define rb_warn(...) rb_warn_of(NULL, __VA_ARGS__)

/* An assumption that is no cause for a warning. Its strings are told apart by their addresses, so
 * saying it again costs next to nothing. */
void rb_assume(const char *what, const char *subject, const char *text);

/* Says why the program cannot be run, and ends the worker. */
__attribute__((noreturn)) RB_PRINTF(1) void rb_refuse(const char *format, ...);
bool rb_refused(void);

/* A descriptor for `fd`'s file, out of the program's way; `fd` is closed. */
int rb_private_fd(long fd);
bool rb_is_private_fd(long fd);

#endif
