/* Making a socket, and giving it a name. */
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/sockets/sockets.h"

static bool uses_real_ports;

long rb_socket(const struct rb_system_call *call) {
    int family = (int)call->a[0], protocol = (int)call->a[2];
    int type = rb_type_of((struct rb_end){.flavour = (int)call->a[1]});
    bool is_tcp_or_udp = (family == AF_INET || family == AF_INET6) &&
                         ((type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP)) ||
                          (type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP)));
    if (!rb_controls_world() || !(is_tcp_or_udp || family == AF_UNIX))
        return rb_pass_on(call);
    if (call->self)
        rb_step(call->self, RB_OP_OTHER, RB_DESCRIPTOR_TABLE, call->site);
    return rb_opened(rb_pass_on(call), RB_SOCKET, type);
}

bool rb_await_socket(const struct rb_system_call *call) {
    int fd = (int)call->a[0];
    if (rb_end_of(fd).kind == RB_SOCKET && call->self) {
        rb_announce(call->self, RB_OP_SIGNAL, RB_DESCRIPTOR_OBJECT(RB_UNPAIRED), call->site);
        rb_point_with(call->self, &(struct rb_range)RB_ALSO(RB_TREE_OBJECT, 1, true), 1);
        rb_use_descriptor(call->self, fd, call->site);
        rb_spin_changed(call->self);
    }
    return rb_end_of(fd).kind == RB_SOCKET;
}

bool rb_is_carried(const struct rb_address *address, int type) {
    return rb_is_internet(address) && type == SOCK_STREAM && rb_is_local(address) &&
           !uses_real_ports;
}

static long bind_really(int fd, const struct rb_address *address) {
    return RB_KERNEL(SYS_bind, fd, &address->storage, address->size);
}

/* For a program that has used up its descriptors: the one that is closed is the only one free. */
static void reopen_as_carrier(int fd) {
    long status = rb_syscall(SYS_fcntl, fd, F_GETFL), flags = rb_syscall(SYS_fcntl, fd, F_GETFD);
    rb_syscall(SYS_close, fd);
    rb_syscall(SYS_socket, AF_UNIX, SOCK_STREAM, 0);
    rb_syscall(SYS_fcntl, fd, F_SETFL, status);
    rb_syscall(SYS_fcntl, fd, F_SETFD, flags);
    rb_epoll_watch_again(fd);
}

static long bind_carrier(int fd, struct rb_socket_name *name) {
    rb_make_abstract(name);
    long fresh = rb_syscall(SYS_socket, AF_UNIX, SOCK_STREAM, 0);
    if (fresh == -EMFILE)
        reopen_as_carrier(fd);
    else if (fresh < 0)
        return fresh;
    else
        rb_replace_object(fd, fresh);
    rb_apply_socket_options(rb_end_of(fd).conduit, fd, false);
    rb_set_traits(fd, RB_IS_TCP, true);
    return bind_really(fd, &name->real);
}

/* Returns the value that it had. */
static int swap_option(int fd, int option, int value) {
    int old = rb_socket_option(fd, SOL_SOCKET, option);
    rb_syscall(SYS_setsockopt, fd, SOL_SOCKET, option, &value, sizeof value);
    return old;
}

/* With these options, Linux would also give it a port that another such socket has. */
static long bind_unshared(int fd, const struct rb_address *address) {
    int reuses_address = swap_option(fd, SO_REUSEADDR, 0);
    int reuses_port = swap_option(fd, SO_REUSEPORT, 0);
    long error = bind_really(fd, address);
    swap_option(fd, SO_REUSEADDR, reuses_address);
    swap_option(fd, SO_REUSEPORT, reuses_port);
    return error;
}

/* A socket that has sent to this address before it was bound knows its real port already. */
static long bind_privately(int fd, struct rb_address real, const struct rb_socket_name *earlier) {
    real.v4.sin_port = earlier ? earlier->real.v4.sin_port : rb_spare_real_port();
    long error = earlier ? bind_really(fd, &real) : bind_unshared(fd, &real);
    real.v4.sin_port = 0;
    return error == -EADDRINUSE ? bind_unshared(fd, &real) : error;
}

static long bind_datagrams(int fd, struct rb_socket_name *name,
                           const struct rb_socket_name *earlier) {
    long error = rb_config.is_private ? bind_privately(fd, name->seen, earlier)
                                      : bind_really(fd, &name->seen);
    name->real = rb_real_address_of(fd, SYS_getsockname);
    if (!rb_config.is_private)
        name->seen = name->real;
    return error;
}

static ino_t inode_at(const struct rb_address *address) {
    struct stat status;
    return *address->local.sun_path && rb_view_status(address->local.sun_path, true, &status) == 0
               ? status.st_ino
               : 0;
}

static long bind_unix(int fd, struct rb_socket_name *name) {
    static const struct rb_path_argument creates[2] = {{RB_CREATES, .path = 1}};
    const char *path = name->seen.local.sun_path;
    if (rb_config.is_private) {
        rb_make_abstract(name);
        long error = *path ? rb_view_call(&(struct rb_system_call){
                                 SYS_mknod, {(long)path, S_IFSOCK | ACCESSPERMS}, .paths = creates})
                           : 0;
        if (error)
            return error == -EEXIST ? -EADDRINUSE : error;
    } else if (*path) {
        rb_note_shared_file(path);
    }
    long error = bind_really(fd, &name->real);
    name->inode = inode_at(&name->seen);
    return error;
}

static bool has_name(int fd) {
    struct rb_address own = rb_real_address_of(fd, SYS_getsockname);
    return rb_is_internet(&own) ? own.v4.sin_port : own.size > sizeof own.any.sa_family;
}

static long bind_name(int fd, struct rb_address address) {
    int type = rb_type_of(rb_end_of(fd));
    bool is_internet = rb_is_internet(&address),
         is_mapped = rb_config.is_private || rb_is_carried(&address, type);
    bool is_v6_only =
        address.any.sa_family == AF_INET6 && rb_socket_option(fd, IPPROTO_IPV6, IPV6_V6ONLY);
    bool shares =
        is_internet && (rb_socket_option(fd, SOL_SOCKET, SO_REUSEPORT) ||
                        (type == SOCK_DGRAM && rb_socket_option(fd, SOL_SOCKET, SO_REUSEADDR)));
    if (is_mapped && is_internet && !address.v4.sin_port)
        address.v4.sin_port = rb_unused_port(false);
    if (is_mapped && !shares && (is_internet || !*address.local.sun_path) &&
        rb_is_taken(&address, type, is_v6_only))
        return -EADDRINUSE;
    const struct rb_socket_name *earlier = is_internet ? rb_name_at(&address, type, 0) : NULL;
    struct rb_socket_name *name = rb_add_name(&address, type);
    name->is_v6_only = is_v6_only;
    long error = !is_internet          ? bind_unix(fd, name)
                 : type == SOCK_STREAM ? bind_carrier(fd, name)
                                       : bind_datagrams(fd, name, earlier);
    name->end = rb_end_of(fd);
    if (error)
        *name = (struct rb_socket_name){0};
    return error;
}

long rb_bind(const struct rb_system_call *call) {
    int fd = (int)call->a[0];
    rb_access_for(call->caller, (const void *)call->a[1], (socklen_t)call->a[2], 0);
    struct rb_address address = rb_given_address((const void *)call->a[1], call->a[2]);
    if (!rb_await_socket(call))
        return rb_end_of(fd).traits & RB_IS_TCP ? -EINVAL : rb_pass_on(call);
    if (has_name(fd))
        return -EINVAL;
    if (!address.size || address.any.sa_family != rb_socket_option(fd, SOL_SOCKET, SO_DOMAIN))
        return rb_pass_on(call);
    int type = rb_type_of(rb_end_of(fd));
    if (!rb_config.is_private && rb_is_carried(&address, type) && !address.v4.sin_port)
        address.v4.sin_port = rb_unused_port(true);
    if (!rb_is_internet(&address) || rb_is_carried(&address, type) ||
        (type == SOCK_DGRAM && rb_is_local(&address)))
        return bind_name(fd, address);
    long result = rb_pass_on(call);
    if (result == 0)
        rb_give_up_socket(fd);
    return result;
}

struct rb_socket_name *rb_own_name(int fd) {
    int family = rb_socket_option(fd, SOL_SOCKET, SO_DOMAIN);
    struct rb_address any = {.any.sa_family = (sa_family_t)family,
                             .size = family == AF_INET ? sizeof any.v4 : sizeof any.v6};
    if (family != AF_UNIX && !has_name(fd))
        bind_name(fd, any);
    struct rb_address real = rb_real_address_of(fd, SYS_getsockname);
    return rb_name_behind(&real);
}

static struct rb_socket_name *name_reached(const struct rb_address *target, int type) {
    if (rb_is_internet(target))
        return rb_is_local(target) ? rb_name_at(target, type, 0) : NULL;
    ino_t inode = inode_at(target);
    return inode || !*target->local.sun_path ? rb_name_at(target, type, inode) : NULL;
}

struct rb_socket_name *rb_find_target(const struct rb_address *target, int type) {
    struct rb_socket_name *name = name_reached(target, type);
    /* One from before the snapshot is emptied when it is first met, which must not come later. */
    if (name && name->end.traits & RB_BEFORE_SNAPSHOT)
        rb_end_of(rb_descriptor_for(name->end.conduit, 0));
    return name;
}

/* TCP only delays a connection that a full queue has no room for. */
long rb_listen(const struct rb_system_call *call) {
    int fd = (int)call->a[0];
    if (!rb_await_socket(call) || rb_type_of(rb_end_of(fd)) == SOCK_DGRAM)
        return rb_pass_on(call);
    if (uses_real_ports && rb_socket_option(fd, SOL_SOCKET, SO_DOMAIN) != AF_UNIX)
        rb_give_up_socket(fd);
    else
        rb_own_name(fd);
    return rb_end_of(fd).traits & RB_IS_TCP ? RB_KERNEL(SYS_listen, fd, SOMAXCONN)
                                            : rb_pass_on(call);
}

long rb_get_socket_name(const struct rb_system_call *call) {
    int fd = (int)call->a[0];
    struct rb_address real = {.size = sizeof real.storage};
    long error = rb_syscall(call->number, fd, &real.storage, &real.size);
    if (error || !call->a[1] || !call->a[2])
        return error ?: -EFAULT;
    const struct rb_socket_name *name =
        rb_end_of(fd).kind == RB_FOREIGN ? NULL : rb_name_behind(&real);
    struct rb_address seen = name ? name->seen : real;
    if (name && rb_is_internet(&real)) {
        seen = real;
        seen.v4.sin_port = name->seen.v4.sin_port;
    } else if (name && rb_real_address_of(fd, SYS_getpeername).size) {
        struct rb_address own = rb_real_address_of(fd, SYS_getsockname);
        seen = rb_connected_form(&seen, (rb_name_behind(&own) ?: name)->seen.any.sa_family);
    }
    rb_return_address(call, &seen, (void *)call->a[1], (socklen_t *)call->a[2]);
    return 0;
}

void rb_give_up_socket(int fd) {
    struct rb_address carrier = rb_real_address_of(fd, SYS_getsockname);
    struct rb_socket_name *name =
        rb_end_of(fd).traits & RB_IS_TCP ? rb_name_behind(&carrier) : NULL;
    if (name) {
        long real = rb_syscall(SYS_socket, name->seen.any.sa_family, SOCK_STREAM, 0);
        rb_apply_socket_options(rb_end_of(fd).conduit, real, true);
        rb_syscall(SYS_setsockopt, real, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        long error = rb_syscall(SYS_bind, real, &name->seen.storage, name->seen.size);
        if (!error && rb_socket_option(fd, SOL_SOCKET, SO_ACCEPTCONN))
            error = rb_syscall(SYS_listen, real, SOMAXCONN);
        if (error)
            rb_refuse("the program needs the real port %d, for a child or for another host, and "
                      "cannot have it (%s); use --private, or --jobs 1",
                      ntohs(name->seen.v4.sin_port), strerrordesc_np((int)-error));
        rb_replace_object(fd, real);
        *name = (struct rb_socket_name){0};
    }
    rb_change_end(fd, (struct rb_end){0});
}

void rb_adopt_sockets(void) {
    for (int fd = 0; fd < rb_ends.count; fd++) {
        struct rb_address real = rb_real_address_of(fd, SYS_getsockname);
        const struct rb_socket_name *name = rb_name_behind(&real);
        if (rb_ends.of[fd].kind != RB_SOCKET_PAIR || !name)
            continue;
        if (name->type == SOCK_DGRAM || rb_socket_option(fd, SOL_SOCKET, SO_ACCEPTCONN))
            rb_change_end(fd, name->end);
        else
            rb_set_traits(fd, RB_IS_STREAM | (name->end.traits & RB_IS_TCP), true);
    }
}

void rb_use_real_ports(void) {
    uses_real_ports = !rb_config.is_private;
    for (int fd = 0; uses_real_ports && fd < rb_ends.count; fd++)
        if (rb_ends.of[fd].kind == RB_SOCKET && rb_ends.of[fd].traits & RB_IS_TCP)
            rb_give_up_socket(fd);
}
