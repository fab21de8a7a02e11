/* Descriptors that threads wait on. The kernel's objects are the real ones, but no call on them
 * blocks: a thread waits under the schedule until poll says that its call can go through.
 *
 * The functions that stand for system calls return what the kernel would: a result or a negated
 * errno. Where `self` may be NULL, the call is hidden and makes no event. */
#ifndef RB_INTERCEPT_FD_H
#define RB_INTERCEPT_FD_H

#include "scheduler/intercept/intercept.h"
#include "scheduler/worker/guard.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#define RB_KERNEL_(number, a, b, c, d, e, f, ...)                                                  \
    rb_guarded_call(                                                                               \
        number, (const long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})
/* A system call whose effects are the program's. */
#define RB_KERNEL(...) RB_KERNEL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* ---- fd.c: which descriptors belong together ---- */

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

/* One end of a *channel*. Duplicates of a descriptor are the same end. */
struct rb_end {
    uint32_t channel; /* never reused; all foreign descriptors are channel 0 */
    uint16_t number;  /* the channel's first descriptor, which names it in events */
    uint8_t kind;
    uint8_t side; /* 1 for the second of a pair */
    int flavour;  /* EFD_SEMAPHORE, or a socket's type */
    bool before_snapshot;
};

extern struct rb_ends {
    int count; /* no descriptor from here up has been the program's own */
    struct rb_end of[RB_MAX_DESCRIPTORS];
} rb_ends;

struct rb_end rb_end_of(int fd);

/* A descriptor for this end of the channel, or -1 if all are closed. */
int rb_descriptor_for(uint32_t channel, unsigned side);

/* What the thread has done happens before whatever receives from the other end. */
void rb_release_through(struct rb_thread *self, struct rb_end end);
void rb_acquire_through(struct rb_thread *self, struct rb_end end);

/* Notes a new channel, unless `fd` or `result` is an error. Both return that argument. */
long rb_opened(long fd, enum rb_end_kind kind, int flavour);
long rb_opened_pair(long result, const int fds[2], enum rb_end_kind kind, int flavour);

/* `self` may be NULL. `number` is the system call that makes the copy. */
long rb_duplicate(struct rb_thread *self, long number, const long arguments[6], rb_site site);
long rb_close(struct rb_thread *self, int fd, rb_site site);

/* shutdown and connect, which the other end notices. */
long rb_tell_peer(struct rb_thread *self, long number, const long arguments[6], rb_site site);

/* ---- fd_wait.c ---- */

struct rb_watch {
    struct pollfd *fds;
    size_t count;
    enum { RB_TO_READ, RB_TO_WRITE, RB_IN_EPOLL, RB_IN_POLL, RB_IN_SELECT } purpose;
    /* The wait's own. */
    bool foreign;
    uint64_t wakes_at;
};

/* An event on the channel that cannot block. */
void rb_descriptor_step(struct rb_thread *self, enum rb_op op, struct rb_end end, rb_site site);

/* One or more events. Returns as poll does. */
long rb_await_descriptors(struct rb_thread *self, struct rb_watch *watch, uint64_t deadline,
                          rb_site site);

/* The running event has changed the channel, so others may be able to go on, or no longer. */
void rb_channel_changed(struct rb_thread *self, struct rb_end end);

/* Closing a descriptor does not wake a thread that is blocked on it, so that is a misuse. */
void rb_check_close(struct rb_thread *self, int fd, rb_site site);

void rb_warn_of_foreign(int fd, rb_site site);

/* The kernel has read or written these bytes for the running event. */
void rb_kernel_accessed(struct rb_thread *self, const void *start, size_t size, bool wrote,
                        rb_site site);

/* ---- fd_transfer.c ---- */

/* `number` is read, write, or one of their vector and socket forms. */
long rb_transfer(struct rb_thread *self, long number, const long arguments[6], rb_site site);
long rb_accept(struct rb_thread *self, const long arguments[6], rb_site site);

/* ---- fd_poll.c ---- */

long rb_poll(struct rb_thread *self, struct pollfd *fds, size_t count, uint64_t deadline,
             rb_site site);
long rb_select(struct rb_thread *self, int count, fd_set *const sets[3], uint64_t deadline,
               rb_site site);

/* ---- fd_epoll.c ---- */

/* `self` may be NULL. */
long rb_epoll_control(struct rb_thread *self, int epoll, int op, int fd, struct epoll_event *event,
                      rb_site site);
long rb_epoll_wait(struct rb_thread *self, int epoll, struct epoll_event *events, int most,
                   uint64_t deadline, rb_site site);

/* A foreign descriptor that the epoll instance watches, or -1. */
int rb_epoll_foreigner(uint32_t epoll);
/* The end's last descriptor has been closed. */
void rb_epoll_forget(struct rb_end end);
/* Tells new epoll instances all that the old ones were told. */
void rb_epoll_renew(void);

/* ---- fd_timer.c: a timerfd is an eventfd that the virtual clock writes to ---- */

long rb_timerfd_create(clockid_t clock, int flags);
/* `self` may be NULL, and so may either setting. */
long rb_timerfd_exchange(struct rb_thread *self, int fd, int flags,
                         const struct itimerspec *setting, struct itimerspec *old, rb_site site);

/* When a timer next becomes readable, or RB_FOREVER. */
uint64_t rb_next_expiry(void);
void rb_fire_timers(struct rb_thread *self);
void rb_timer_was_read(uint32_t channel);
void rb_timer_forget(uint32_t channel);

/* ---- fd_renew.c ---- */

/* Gives this schedule a copy of each channel that was made before the snapshot. */
void rb_renew_channels(void);

/* ---- fd_calls.c ---- */

/* Makes the system call and returns true, if it is one of those that this header covers. */
bool rb_descriptor_call(long number, const long arguments[6], rb_site site, long *result);

#endif
