#include "scheduler/intercept/sockets/sockets.h"

/* A port that the program has yet to bind is given a real one on which nothing listens. */
static const struct rb_socket_name *reserve_port(const struct rb_address *target) {
    struct rb_socket_name *name = rb_add_name(target, SOCK_DGRAM);
    long probe = rb_syscall(SYS_socket, target->any.sa_family, SOCK_DGRAM, 0);
    name->real.v4.sin_port = rb_spare_real_port();
    if (rb_syscall(SYS_bind, probe, &name->real.storage, name->real.size) == -EADDRINUSE) {
        name->real.v4.sin_port = 0;
        rb_syscall(SYS_bind, probe, &name->real.storage, name->real.size);
    }
    name->real = rb_real_address_of((int)probe, SYS_getsockname);
    rb_syscall(SYS_close, probe);
    return name;
}

bool rb_can_reach(int fd, const struct rb_address *target) {
    return target->size &&
           rb_is_internet(target) != (rb_socket_option(fd, SOL_SOCKET, SO_DOMAIN) == AF_UNIX);
}

struct rb_address rb_route_datagrams(int fd, const struct rb_address *target, uint32_t *conduit) {
    bool is_internet = rb_is_internet(target);
    const struct rb_socket_name *name = rb_find_target(target, SOCK_DGRAM);
    if (!name && is_internet && rb_config.is_private && rb_is_local(target))
        name = reserve_port(target);
    if (is_internet)
        rb_own_name(fd);
    *conduit = name ? name->end.conduit : 0;
    if (!name) {
        rb_set_traits(fd, RB_HEARS_OUTSIDE, true);
        return *target;
    }
    struct rb_address real = is_internet ? *target : name->real;
    if (is_internet)
        real.v4.sin_port = name->real.v4.sin_port;
    return real;
}

/* The address is looked up in one step with the sending, so the event comes first. */
static long send_to(const struct rb_system_call *call, struct msghdr message, int flags) {
    struct rb_thread *self = call->self;
    int fd = (int)call->a[0];
    struct rb_address target = rb_given_address(message.msg_name, message.msg_namelen), real;
    uint32_t receiver = 0;
    rb_await_socket(call);
    if (rb_can_reach(fd, &target)) {
        real = rb_route_datagrams(fd, &target, &receiver);
        message.msg_name = &real.storage;
        message.msg_namelen = real.size;
    }
    self->unswitchable++;
    long result = rb_transfer(&(struct rb_system_call){
        SYS_sendmsg, {fd, (long)&message, flags}, self, call->site, .caller = call->caller});
    self->unswitchable--;
    if (result >= 0)
        rb_release_to(self, receiver);
    return result;
}

static long receive_from(const struct rb_system_call *call, struct msghdr *message,
                         socklen_t *name_size, int flags) {
    struct rb_address sender = {0};
    struct msghdr asked = *message;
    asked.msg_name = &sender.storage;
    asked.msg_namelen = sizeof sender.storage;
    long result = rb_transfer(&(struct rb_system_call){SYS_recvmsg,
                                                       {call->a[0], (long)&asked, flags},
                                                       call->self,
                                                       call->site,
                                                       .caller = call->caller});
    if (result < 0)
        return result;
    sender.size = rb_end_of((int)call->a[0]).traits & RB_IS_TCP ? 0 : asked.msg_namelen;
    const struct rb_socket_name *name = rb_name_behind(&sender);
    if (name && rb_is_internet(&sender))
        sender.v4.sin_port = name->seen.v4.sin_port;
    else if (name)
        sender = name->seen;
    rb_return_address(call, &sender, message->msg_name, name_size);
    message->msg_controllen = asked.msg_controllen;
    message->msg_flags = asked.msg_flags;
    return result;
}

long rb_exchange(const struct rb_system_call *call) {
    bool is_plain = call->number == SYS_sendto || call->number == SYS_recvfrom;
    bool sends = call->number == SYS_sendto || call->number == SYS_sendmsg;
    struct iovec piece = {(void *)call->a[1], (size_t)call->a[2]};
    struct msghdr plain = {(void *)call->a[4], (socklen_t)call->a[5], &piece, .msg_iovlen = 1};
    struct msghdr *message = is_plain ? &plain : (struct msghdr *)call->a[1];
    int flags = (int)call->a[is_plain ? 3 : 2];
    struct rb_end end = rb_end_of((int)call->a[0]);
    if (!message->msg_name || !(end.kind == RB_SOCKET || end.traits & RB_IS_STREAM))
        return rb_transfer(call);
    if (!sends)
        return receive_from(call, message,
                            is_plain ? (socklen_t *)call->a[5] : &message->msg_namelen, flags);
    if (!(end.traits & RB_IS_TCP))
        return rb_type_of(end) == SOCK_DGRAM ? send_to(call, *message, flags) : rb_transfer(call);
    /* TCP ignores the address. */
    struct msghdr bare = *message;
    bare.msg_name = NULL;
    bare.msg_namelen = 0;
    return rb_transfer(&(struct rb_system_call){SYS_sendmsg,
                                                {call->a[0], (long)&bare, flags},
                                                call->self,
                                                call->site,
                                                .caller = call->caller});
}

long rb_exchange_several(const struct rb_system_call *call) {
    struct mmsghdr *messages = (struct mmsghdr *)call->a[1];
    struct rb_system_call one = *call;
    one.number = call->number == SYS_recvmmsg ? SYS_recvmsg : SYS_sendmsg;
    one.a[2] = (int)call->a[3] & ~MSG_WAITFORONE;
    for (unsigned i = 0; i < (unsigned)call->a[2]; i++) {
        one.a[1] = (long)&messages[i].msg_hdr;
        long size = rb_exchange(&one);
        if (size < 0)
            return i ? (long)i : size;
        messages[i].msg_len = (unsigned)size;
        one.a[2] |= call->a[3] & MSG_WAITFORONE ? MSG_DONTWAIT : 0;
    }
    return (unsigned)call->a[2];
}
