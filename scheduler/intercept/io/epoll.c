/* epoll. The kernel answers with the program's data and no descriptor, so what each instance
 * watches is listed here too, to tell after whom a waiter is ordered. */
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/io/io.h"

static RB_TABLE struct interest {
    uint32_t epoll; /* its conduit */
    int fd;
    struct rb_end end;
    struct epoll_event event;
} interests[RB_MAX_DESCRIPTORS];
static size_t interest_count;

#define FOR_EACH(interest)                                                                         \
    for (struct interest * (interest) = interests; (interest) < interests + interest_count;        \
         (interest)++)

static void note(uint32_t epoll, int op, int fd, const struct epoll_event *event) {
    struct interest *found = interests;
    while (found < interests + interest_count && (found->epoll != epoll || found->fd != fd))
        found++;
    if (found == interests + RB_COUNT(interests))
        rb_refuse("the program's epoll instances watch more than the limit of %zu descriptors",
                  RB_COUNT(interests));
    interest_count += found == interests + interest_count;
    *found = op == EPOLL_CTL_DEL ? interests[--interest_count]
                                 : (struct interest){epoll, fd, rb_end_of(fd), *event};
}

long rb_epoll_create(const struct rb_system_call *call) {
    return rb_opened(rb_pass_on(call), RB_EPOLL, 0);
}

long rb_epoll_control(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    int op = (int)call->a[1];
    struct rb_end end = rb_end_of((int)call->a[0]);
    if (self)
        rb_descriptor_step(self, RB_OP_SIGNAL, end, call->site);
    rb_use_descriptor(self, (int)call->a[0], call->site);
    /* These are never writable, though the eventfds in their place are. */
    struct rb_system_call asked = *call;
    struct epoll_event event;
    if (op != EPOLL_CTL_DEL && call->a[3] &&
        !rb_true_events(rb_end_of((int)call->a[2]), EPOLLOUT)) {
        event = *(const struct epoll_event *)call->a[3];
        event.events &= ~(uint32_t)EPOLLOUT;
        asked.a[3] = (long)&event;
    }
    long result = rb_pass_on(&asked);
    if (result < 0)
        return result;
    note(end.conduit, op, (int)call->a[2], (void *)asked.a[3]);
    if (self) {
        /* The data is often a pointer to what the thread has just made. */
        if (op != EPOLL_CTL_DEL)
            rb_release_through(self, end);
        rb_conduit_changed(self, end);
    }
    return result;
}

/* A socket's end changes as it connects. */
static struct rb_end end_of(const struct interest *interest) {
    struct rb_end now = rb_end_of(interest->fd);
    return now.conduit == interest->end.conduit || interest->end.kind == RB_SOCKET ? now
                                                                                   : interest->end;
}

static void hear(struct rb_thread *self, uint32_t epoll, struct epoll_event *event) {
    FOR_EACH(interest) {
        if (interest->epoll != epoll || interest->event.data.u64 != event->data.u64)
            continue;
        event->events = rb_true_events(end_of(interest), event->events) ?: event->events;
        if (event->events & ~(uint32_t)EPOLLOUT)
            rb_acquire_through(self, end_of(interest));
    }
}

long rb_epoll_wait(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    int epoll = (int)call->a[0], most = (int)call->a[2];
    struct epoll_event *events = (void *)call->a[1];
    uint64_t deadline;
    if (!rb_wait_deadline(call->a[3], call->number == SYS_epoll_pwait2, &deadline) ||
        (rb_end_of(epoll).kind != RB_EPOLL && rb_end_of(epoll).kind != RB_FOREIGN))
        return -EINVAL;
    /* Kernels differ in whether they find fault with this or with the descriptor first. */
    if (most <= 0)
        return RB_KERNEL(SYS_epoll_wait, epoll, events, most, 0);
    struct pollfd entry = {epoll, POLLIN, 0};
    struct rb_watch watch = {.fds = &entry, .count = 1, .purpose = RB_IN_EPOLL};
    watch.mask = call->number == SYS_epoll_wait ? NULL : (const sigset_t *)call->a[4];
    long count = 0;
    while (count == 0) {
        long ready = rb_await_descriptors(self, &watch, deadline, call->site);
        if (ready <= 0)
            return ready;
        count = RB_KERNEL(SYS_epoll_wait, epoll, events, most, 0);
    }
    if (count < 0)
        return count;
    struct rb_end end = rb_end_of(epoll);
    rb_acquire_through(self, end);
    for (long i = 0; i < count; i++)
        hear(self, end.conduit, &events[i]);
    rb_kernel_accessed(self, events, (size_t)count * sizeof *events, true, call->site);
    /* An edge is reported to one waiter only. */
    rb_conduit_changed(self, end);
    return count;
}

int rb_epoll_foreigner(uint32_t epoll) {
    FOR_EACH(interest) {
        if (interest->epoll != epoll)
            continue;
        int fd = rb_leads_outside(end_of(interest)) ? interest->fd
                 : interest->end.kind == RB_EPOLL   ? rb_epoll_foreigner(interest->end.conduit)
                                                    : -1;
        if (fd >= 0)
            return fd;
    }
    return -1;
}

void rb_epoll_forget(struct rb_end end) {
    for (size_t i = interest_count; i > 0; i--) {
        struct interest *interest = &interests[i - 1];
        if (interest->epoll == end.conduit ||
            (interest->end.conduit == end.conduit && interest->end.side == end.side))
            *interest = interests[--interest_count];
    }
}

void rb_epoll_watch_again(int fd) {
    FOR_EACH(interest) {
        int epoll = interest->fd == fd ? rb_descriptor_for(interest->epoll, 0) : -1;
        if (epoll >= 0 &&
            rb_syscall(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, fd, &interest->event) == -EEXIST &&
            (interest->event.events & (EPOLLET | EPOLLONESHOT)) == EPOLLET)
            rb_syscall(SYS_epoll_ctl, epoll, EPOLL_CTL_MOD, fd, &interest->event);
    }
}

void rb_epoll_renew(void) {
    FOR_EACH(interest) {
        interest->end = rb_end_of(interest->fd);
        rb_syscall(SYS_epoll_ctl, rb_descriptor_for(interest->epoll, 0), EPOLL_CTL_ADD,
                   interest->fd, &interest->event);
    }
}
