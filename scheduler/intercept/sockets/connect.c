/* Connections. One between the program's own sockets is a conduit, as a socket pair is. */
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/sockets/sockets.h"
#include "scheduler/intercept/sync/sync.h"

static long connect_really(int fd, const struct rb_address *address) {
    return RB_KERNEL(SYS_connect, fd, &address->storage, address->size);
}

static long connect_outside(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    struct rb_end end = rb_end_of((int)call->a[0]);
    if (self) {
        rb_descriptor_step(self, RB_OP_SIGNAL, end, call->site);
        rb_release_through(self, end);
    }
    long result = rb_pass_on(call);
    if (self)
        rb_conduit_changed(self, end);
    return result;
}

static long connect_datagrams(int fd, const struct rb_address *target) {
    uint32_t peer;
    struct rb_address real = rb_route_datagrams(fd, target, &peer);
    struct rb_end end = rb_end_of(fd);
    end.peer = peer;
    rb_change_end(fd, end);
    return connect_really(fd, &real);
}

/* A Unix socket waits while its listener's queue is full. */
static long join_queue(const struct rb_system_call *call, const struct rb_address *real) {
    static const struct rb_wait queue_wait = RB_NEWS_WAIT("to connect");
    int fd = (int)call->a[0];
    long status = rb_syscall(SYS_fcntl, fd, F_GETFL);
    for (;;) {
        rb_syscall(SYS_fcntl, fd, F_SETFL, status | O_NONBLOCK);
        long result = connect_really(fd, real);
        rb_syscall(SYS_fcntl, fd, F_SETFL, status);
        if (result != -EAGAIN || status & O_NONBLOCK || !call->self)
            return result;
        if (rb_await_news(call->self, &queue_wait, call->site))
            return -EINTR;
    }
}

static long connect_to_own(const struct rb_system_call *call,
                           const struct rb_socket_name *listener) {
    int fd = (int)call->a[0];
    bool is_tcp = rb_is_internet(&listener->seen);
    if (is_tcp)
        rb_own_name(fd);
    long error = join_queue(call, &listener->real);
    if (error)
        return error;
    struct rb_end end = rb_end_of(fd);
    end.kind = RB_SOCKET_PAIR;
    end.number = (uint16_t)fd;
    end.traits |= rb_type_of(end) == SOCK_STREAM ? RB_IS_STREAM : 0;
    rb_change_end(fd, end);
    struct rb_socket_name *client = rb_add_name(&(struct rb_address){0}, 0);
    client->end = end;
    client->listener = listener->end.conduit;
    if (call->self) {
        rb_release_to(call->self, listener->end.conduit);
        rb_release_to_others(call->self);
        rb_conduit_changed(call->self, listener->end);
    }
    bool is_connecting = is_tcp && rb_syscall(SYS_fcntl, fd, F_GETFL) & O_NONBLOCK;
    rb_set_traits(fd, RB_IS_CONNECTING, is_connecting);
    return is_connecting ? -EINPROGRESS : 0;
}

static long connect_again(int fd) {
    bool was_connecting = rb_end_of(fd).traits & RB_IS_CONNECTING;
    rb_set_traits(fd, RB_IS_CONNECTING, false);
    return was_connecting ? 0 : -EISCONN;
}

long rb_connect(const struct rb_system_call *call) {
    int fd = (int)call->a[0];
    rb_access_for(call->caller, (const void *)call->a[1], (socklen_t)call->a[2], 0);
    struct rb_address target = rb_given_address((const void *)call->a[1], call->a[2]);
    if (call->self)
        rb_test_cancel(call->self);
    if (!rb_await_socket(call))
        return rb_end_of(fd).traits & RB_IS_TCP ? connect_again(fd) : connect_outside(call);
    int type = rb_type_of(rb_end_of(fd));
    if (!target.size || target.any.sa_family == AF_UNSPEC)
        return rb_pass_on(call);
    if (type == SOCK_DGRAM)
        return rb_can_reach(fd, &target) ? connect_datagrams(fd, &target) : rb_pass_on(call);
    struct rb_socket_name *listener = rb_find_target(&target, type);
    if (listener)
        return connect_to_own(call, rb_next_to_listen(listener));

    struct stat status;
    if (rb_config.is_private && rb_is_internet(&target) && rb_is_local(&target))
        return -ECONNREFUSED;
    long missing = !rb_is_internet(&target) && *target.local.sun_path
                       ? rb_view_status(target.local.sun_path, true, &status)
                       : 0;
    if (missing)
        return missing;
    /* A client may try again until the program's own server listens. */
    struct rb_end own = rb_end_of(fd);
    rb_give_up_socket(fd);
    long result = connect_outside(call);
    if (result == -ECONNREFUSED && !(own.traits & RB_IS_TCP))
        rb_opened_as(fd, own);
    return result;
}

static void pair_with_client(struct rb_end listener, int fd) {
    struct rb_socket_name *client = rb_next_client(listener.conduit);
    rb_opened(fd, RB_SOCKET_PAIR, listener.flavour);
    if (!client) {
        rb_set_traits(fd, RB_HEARS_OUTSIDE, !rb_family.count);
        return;
    }
    client->listener = 0;
    struct rb_end end = client->end;
    end.side = 1;
    rb_change_end(fd, end);
    if (end.traits & RB_IS_TCP)
        rb_inherit_socket_options(listener, fd);
}

long rb_accept(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    int listener = (int)call->a[0];
    /* What does not listen fails at once. */
    if (!rb_socket_option(listener, SOL_SOCKET, SO_ACCEPTCONN))
        return rb_pass_on(call);
    long ready = rb_await_connection(self, listener, call->site);
    if (ready < 0)
        return ready;
    struct rb_end end = rb_end_of(listener);
    rb_acquire_through(self, end);
    rb_use_descriptor(self, listener, call->site);
    long fd =
        RB_KERNEL(SYS_accept4, listener, NULL, NULL, call->number == SYS_accept4 ? call->a[3] : 0);
    if (fd >= 0 && end.kind != RB_FOREIGN)
        pair_with_client(end, (int)fd);
    rb_conduit_changed(self, end);
    rb_note_news();
    if (fd >= 0 && call->a[1]) {
        struct rb_system_call asked = *call;
        asked.number = SYS_getpeername;
        asked.a[0] = fd;
        rb_get_socket_name(&asked);
    }
    return fd;
}

long rb_shutdown(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    int fd = (int)call->a[0];
    rb_descriptor_step(self, RB_OP_SIGNAL, rb_end_of(fd), call->site);
    struct rb_end end = rb_end_of(fd);
    rb_use_descriptor(self, fd, call->site);
    rb_release_through(self, end);
    /* A thread that reads from this very end sees a shutdown too. */
    end.side = !end.side;
    rb_release_through(self, end);
    long result = rb_pass_on(call);
    if (result == 0 && (int)call->a[1] != SHUT_RD)
        rb_set_traits(fd, RB_WAS_SHUT, true);
    rb_conduit_changed(self, end);
    return result;
}
