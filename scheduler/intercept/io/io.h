/* Descriptors that threads wait on. The kernel's objects are the real ones, but no call on them
 * blocks: a thread waits under the schedule until poll says that its call can go through. */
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
    RB_FOREIGN, /* anything that the program did not make by one of the calls below */
    RB_PIPE,
    RB_SOCKET_PAIR,
    RB_EVENTFD,
    RB_TIMERFD,
    RB_EPOLL
};

/* One end of a *conduit*. Duplicates of a descriptor are the same end. */
struct rb_end {
    uint32_t conduit; /* never reused; all foreign descriptors are conduit 0 */
    uint16_t number;  /* the conduit's first descriptor, which names it in events */
    uint8_t kind;
    uint8_t side; /* 1 for the second of a pair */
    int flavour;  /* EFD_SEMAPHORE, or a socket's type */
    bool before_snapshot;
};

/* renew.c writes it too. */
extern struct rb_ends {
    int count; /* no descriptor from here up has been the program's own */
    struct rb_end of[RB_MAX_DESCRIPTORS];
} rb_ends;

struct rb_end rb_end_of(int fd);

/* A descriptor for this end of the conduit, or -1 if all are closed. */
int rb_descriptor_for(uint32_t conduit, unsigned side);

/* What the thread has done happens before whatever receives from the other end. */
void rb_release_through(struct rb_thread *self, struct rb_end end);
void rb_acquire_through(struct rb_thread *self, struct rb_end end);

/* Notes a new conduit, unless `fd` is an error. Returns `fd`. */
long rb_opened(long fd, enum rb_end_kind kind, int flavour);

rb_handler rb_open_pair, rb_eventfd, rb_duplicate, rb_fcntl, rb_close;
/* shutdown and connect, which the other end notices. */
rb_handler rb_tell_peer;

/* ---- wait.c ---- */

struct rb_watch {
    struct pollfd *fds;
    size_t count;
    enum { RB_TO_READ, RB_TO_WRITE, RB_IN_EPOLL, RB_IN_POLL, RB_IN_SELECT } purpose;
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

rb_handler rb_transfer, rb_transfer_at, rb_transfer_several, rb_accept;

/* ---- poll.c ---- */

rb_handler rb_poll, rb_select;

/* ---- epoll.c ---- */

rb_handler rb_epoll_create, rb_epoll_control, rb_epoll_wait;

/* A foreign descriptor that the epoll instance watches, or -1. */
int rb_epoll_foreigner(uint32_t epoll);
/* The end's last descriptor has been closed. */
void rb_epoll_forget(struct rb_end end);
/* Tells new epoll instances all that the old ones were told. */
void rb_epoll_renew(void);

/* ---- timerfd.c: a timerfd is an eventfd that the virtual clock writes to ---- */

rb_handler rb_timerfd_create, rb_timerfd_exchange;

/* When a timer next becomes readable, or RB_FOREVER. */
uint64_t rb_next_expiry(void);
void rb_fire_timers(struct rb_thread *self);
void rb_timer_was_read(uint32_t conduit);
void rb_timer_forget(uint32_t conduit);

/* ---- renew.c ---- */

/* Gives this schedule a copy of each conduit that was made before the snapshot. */
void rb_renew_conduits(void);

/* ---- paths.c ---- */

/* Whether this is /dev/random or /dev/urandom. */
bool rb_is_random_device(const struct stat *status);

#endif
