/* Descriptors. The kernel's objects are the real ones, but no call on them blocks: a thread waits
 * under the schedule until poll says that its call can go through. */
#ifndef RB_INTERCEPT_IO_IO_H
#define RB_INTERCEPT_IO_IO_H

#include "scheduler/intercept/intercept.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define RB_KERNEL_(number, a, b, c, d, e, f, ...)                                                  \
    rb_guarded_call(                                                                               \
        number, (const long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})
/* A system call whose effects are the program's. */
#define RB_KERNEL(...) RB_KERNEL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* ---- conduit.c: which descriptors belong together ---- */

/* A descriptor from here up counts as foreign. */
enum { RB_MAX_DESCRIPTORS = 1 << 14 };

enum rb_end_kind {
    RB_FOREIGN, /* anything that the program has not made, or that leads out of it */
    RB_PIPE,
    RB_SOCKET_PAIR, /* also a connection between two of its own sockets */
    RB_SOCKET,      /* one that listens, takes datagrams or is not yet connected */
    RB_FIFO,
    RB_EVENTFD,
    RB_TIMERFD,
    RB_SIGNALFD,
    RB_EPOLL,
    RB_FILE /* or a folder or a device: whatever has a path, and is never waited for */
};

enum rb_end_trait {
    RB_BEFORE_SNAPSHOT = 1,
    RB_HEARS_OUTSIDE = 2, /* a socket that has sent to another process */
    RB_IS_STREAM = 4,     /* a connection, whose reads may be short */
    RB_IS_TCP = 8,        /* to the program; to the kernel it is a Unix socket */
    RB_WAS_RESET = 16,    /* it has written to a peer that had closed */
    RB_WAS_SHUT = 32,     /* for writing */
    RB_HOLDS_LOCK = 64,
    RB_IS_RANDOM = 128,
    RB_IS_DEVICE = 256,
    RB_IS_CONNECTING = 512 /* it has said EINPROGRESS, and not yet that it is done */
};

/* One end of a *conduit*. Duplicates of a descriptor are the same end. */
struct rb_end {
    uint32_t conduit; /* never reused; all foreign descriptors are conduit 0 */
    uint32_t peer;    /* of a connected RB_SOCKET: the conduit that it sends to */
    uint16_t number;  /* names the conduit in events: its first descriptor, or RB_UNPAIRED */
    uint16_t file;    /* of a file or a FIFO: its rb_file */
    uint16_t traits;
    uint8_t kind;
    uint8_t side; /* 1 for the second of a pair, and for a FIFO that is open for writing */
    int flavour;  /* EFD_SEMAPHORE, or a socket's type */
};

/* Any socket may reach any other that has no peer, and any thread open a FIFO. */
enum { RB_UNPAIRED = RB_MAX_DESCRIPTORS - 1 };

/* What an open or a close writes, since it changes which number the next gets. */
#define RB_DESCRIPTOR_TABLE RB_DESCRIPTOR_OBJECT(RB_MAX_DESCRIPTORS)

/* renew.c writes it too. */
extern struct rb_ends {
    int count; /* no descriptor from here up has been the program's own */
    struct rb_end of[RB_MAX_DESCRIPTORS];
} rb_ends;

struct rb_end rb_end_of(int fd);

static inline bool rb_leads_outside(struct rb_end end) {
    return end.kind == RB_FOREIGN || end.traits & RB_HEARS_OUTSIDE;
}

/* A descriptor for this end of the conduit, or -1 if all are closed. */
int rb_descriptor_for(uint32_t conduit, unsigned side);

/* What the thread has done happens before whatever receives from the other end. */
void rb_release_through(struct rb_thread *self, struct rb_end end);
void rb_acquire_through(struct rb_thread *self, struct rb_end end);

/* The same for one that is not the descriptor's peer, but that it has addressed. */
void rb_release_to(struct rb_thread *self, uint32_t conduit);

/* Notes a new conduit, unless `fd` is an error. Returns `fd`. */
long rb_opened(long fd, enum rb_end_kind kind, int flavour);
/* Notes a new descriptor of a known one. */
void rb_opened_as(long fd, struct rb_end end);
/* Gives every duplicate of `fd` this end. */
void rb_change_end(int fd, struct rb_end end);
void rb_set_traits(int fd, unsigned traits, bool value);

/* Puts the object of `fresh` under every duplicate of `fd`, with their flags, and closes it. */
void rb_replace_object(int fd, long fresh);

/* What a program that a member has executed inherits is the schedule's own, unless the first
 * process has noted that it comes from outside. */
void rb_note_foreign_descriptors(void);
void rb_adopt_descriptors(void);

/* A terminal is foreign, since a read from it may wait. */
bool rb_is_terminal(int fd, const struct stat *status);

rb_handler rb_open_pair, rb_eventfd;

/* ---- passing.c: a descriptor that goes through a Unix socket stays the end that it was ---- */

void rb_note_passed_descriptors(struct msghdr *message, bool were_sent);

/* ---- close.c: the life of a descriptor's number ---- */

/* The running event uses the descriptor, which races with a close that is not ordered with it. */
void rb_use_descriptor(struct rb_thread *self, int fd, rb_site site);

/* Closes all but racebench's own, with no event. */
void rb_close_everything(int first);

rb_handler rb_close, rb_close_range, rb_duplicate;

/* ---- file.c: the files that the schedule has opened or made ---- */

struct rb_file {
    dev_t device;
    ino_t inode;
    /* In virtual time. Where one is RB_FOREVER, the kernel's own holds. */
    uint64_t born_at, accessed_at, changed_at;
    uint32_t conduit; /* of a FIFO */
    uint32_t writer_opens;
    uint16_t writers; /* the ends that have it open for that */
    uint16_t lockers; /* and those through which it is locked */
};

enum { RB_MAX_FILES = 1024 }; /* then the oldest are forgotten */
extern struct rb_file rb_files[RB_MAX_FILES];

/* NULL if there is none. */
struct rb_file *rb_find_file(const struct stat *status);
/* Finds or adds it. One that `is_new` may have a dead file's inode. */
struct rb_file *rb_note_file(const struct stat *status, bool is_new);

enum rb_file_use { RB_READS_FILE, RB_WRITES_FILE = 1, RB_MOVES_OFFSET = 2 };

/* The event of a call on a file's descriptor, or on one that is closed. `self` may be NULL. */
void rb_file_step(struct rb_thread *self, int fd, unsigned use, rb_site site);
/* That call has done its work. */
void rb_file_was_used(struct rb_thread *self, int fd, unsigned use);

/* The announced event, a point, also touches these objects. */
void rb_point_with(struct rb_thread *self, const struct rb_range *objects, size_t count);
#define RB_ALSO(object, size, writes)                                                              \
    { (const void *)(object), size, writes }

/* ---- wait.c ---- */

struct rb_watch {
    struct pollfd *fds;
    size_t count;
    enum { RB_TO_READ, RB_TO_WRITE, RB_IN_EPOLL, RB_IN_POLL, RB_IN_SELECT } purpose;
    const sigset_t *mask; /* of signals, for the length of the wait; or NULL */
    /* The wait's own. */
    bool foreign;
    uint64_t wakes_at;
};

/* An event on the conduit that cannot block. */
void rb_descriptor_step(struct rb_thread *self, enum rb_op op, struct rb_end end, rb_site site);

/* One or more events. Returns as poll does. */
long rb_await_descriptors(struct rb_thread *self, struct rb_watch *watch, uint64_t deadline,
                          rb_site site);

/* The running event has changed the conduit, so others may be able to go on, or no longer. */
void rb_conduit_changed(struct rb_thread *self, struct rb_end end);

/* Looks at every wait again, and returns whether one is over. */
bool rb_look_again(void);

/* For what no poll tells of, as a lock on a file or the other end of a FIFO: a thread waits for
 * *news*, and then tries again. Returns 0 or a negated errno. */
long rb_await_news(struct rb_thread *self, const struct rb_wait *wait, rb_site site);
bool rb_has_news(const struct rb_thread *thread);
#define RB_NEWS_WAIT(what)                                                                         \
    { what, rb_has_news, .endings = RB_BY_CANCELLATION | RB_BY_HANDLER | RB_RESTARTABLE }
void rb_note_news(void);

/* Takes from what poll or epoll says of an end the events that only its stand-in has. */
uint32_t rb_true_events(struct rb_end end, uint32_t events);

/* Closing a descriptor does not wake a thread that is blocked on it, so that is a misuse. */
void rb_check_close(struct rb_thread *self, int fd, rb_site site);

void rb_warn_of_foreign(int fd, rb_site site);

/* The kernel has read or written these bytes for the running event. */
void rb_kernel_accessed(struct rb_thread *self, const void *start, size_t size, bool wrote,
                        rb_site site);

/* The deadline of a wait whose `timeout` is a timespec, or else milliseconds. Returns false if it
 * is not valid. */
bool rb_wait_deadline(long timeout, bool is_timespec, uint64_t *deadline);

/* ---- transfer.c: read and write, with their vector and socket forms ---- */

rb_handler rb_transfer, rb_transfer_at;

/* The event in which a listener has a connection to accept. Returns a negated errno if none. */
long rb_await_connection(struct rb_thread *self, int fd, rb_site site);

/* ---- relay.c ---- */

rb_handler rb_relay;

/* ---- stream.c: where a connection differs from the Unix socket that carries it ---- */

/* How much of `wanted` a read may take. */
size_t rb_stream_read_size(struct rb_thread *self, int fd, size_t wanted, bool blocks);
/* A write has failed with `error`. Returns whether to try again, or else may change the error to 0,
 * for a write that is lost. */
bool rb_stream_retries_write(int fd, long *error);

/* A close that does not linger resets the connection. The other end hears of that once, where it
 * would have met the end. */
void rb_stream_is_closing(int fd);
bool rb_stream_takes_reset(int fd);

/* ---- poll.c ---- */

rb_handler rb_poll, rb_select;

/* ---- epoll.c ---- */

rb_handler rb_epoll_create, rb_epoll_control, rb_epoll_wait;

/* A foreign descriptor that the epoll instance watches, or -1. */
int rb_epoll_foreigner(uint32_t epoll);
/* The end's last descriptor has been closed. */
void rb_epoll_forget(struct rb_end end);
/* The descriptor has another object now, or has more to read than an edge has told. */
void rb_epoll_watch_again(int fd);
/* Tells new epoll instances all that the old ones were told. */
void rb_epoll_renew(void);

/* ---- timerfd.c: a timerfd is an eventfd that the virtual clock writes to ---- */

rb_handler rb_timerfd_create, rb_timerfd_exchange;

/* When a timer next becomes readable, or RB_FOREVER. */
uint64_t rb_next_expiry(void);
void rb_fire_timers(struct rb_thread *self);
void rb_timer_was_read(uint32_t conduit);
void rb_timer_forget(uint32_t conduit);

/* ---- signalfd.c: so is a signalfd, which is kept readable while it has a signal ---- */

rb_handler rb_signalfd;
/* Returns as read does. */
long rb_read_signals(struct rb_thread *self, int fd, const struct iovec *buffer);

/* ---- renew.c ---- */

/* Gives this schedule a copy of each conduit that was made before the snapshot. */
void rb_renew_conduits(void);

#endif
