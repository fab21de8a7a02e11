#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/sockets/sockets.h"

enum { MAX_NAMES = 16384, FIRST_FREE_PORT = 32768 };

static struct shared {
    uint64_t abstract_count; /* of all the worker's schedules, from a random start */
    struct rb_socket_name names[MAX_NAMES];
} * shared;
static RB_TRAVELS size_t name_count;

#define FOR_EACH_NEWEST_FIRST(name)                                                                \
    for (struct rb_socket_name * (name) = shared->names + name_count; (name)-- > shared->names;)

void rb_socket_names_init(void) {
    rb_claim_ports();
    shared = rb_reserve_shared(sizeof *shared);
}

struct rb_address rb_given_address(const void *address, long size) {
    struct rb_address given = {0};
    if (address && (socklen_t)size <= sizeof given.storage)
        memcpy(&given.storage, address, given.size = (socklen_t)size);
    int family = given.any.sa_family;
    size_t least = family == AF_INET    ? sizeof given.v4
                   : family == AF_INET6 ? offsetof(struct sockaddr_in6, sin6_scope_id)
                                        : sizeof given.any.sa_family + 1;
    if (given.size < least || (family == AF_UNIX && given.size > sizeof given.local))
        given.size = 0;
    else if (family == AF_UNIX && *given.local.sun_path)
        given.size =
            (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(given.local.sun_path) + 1);
    else if (rb_is_internet(&given))
        given.size = family == AF_INET ? sizeof given.v4 : sizeof given.v6;
    return given;
}

void rb_return_address(const struct rb_system_call *call, const struct rb_address *address,
                       void *buffer, socklen_t *size) {
    if (!buffer || !size)
        return;
    rb_access_for(call->caller, buffer, RB_MIN(*size, address->size), RB_WRITES);
    rb_access_for(call->caller, size, sizeof *size, RB_WRITES);
    memcpy(buffer, &address->storage, RB_MIN(*size, address->size));
    *size = address->size;
}

struct rb_address rb_real_address_of(int fd, long number) {
    struct rb_address address = {.size = sizeof address.storage};
    if (rb_syscall(number, fd, &address.storage, &address.size) < 0)
        address.size = 0;
    return address;
}

/* ---- Internet addresses. Each host is an IPv6 one, and a port lies where IPv4's does ---- */

static struct in6_addr host_of(const struct rb_address *address) {
    struct in6_addr mapped = {.s6_addr32 = {0, 0, htonl(0xffff), address->v4.sin_addr.s_addr}};
    return address->any.sa_family == AF_INET ? mapped : address->v6.sin6_addr;
}

static bool is_wildcard(struct in6_addr host) {
    return IN6_IS_ADDR_UNSPECIFIED(&host) || (IN6_IS_ADDR_V4MAPPED(&host) && !host.s6_addr32[3]);
}

bool rb_is_local(const struct rb_address *address) {
    struct in6_addr host = host_of(address);
    return is_wildcard(host) || IN6_IS_ADDR_LOOPBACK(&host) ||
           (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr[12] == IN_LOOPBACKNET);
}

static bool covers(const struct rb_address *bound, bool is_v6_only,
                   const struct rb_address *target) {
    struct in6_addr own = host_of(bound), wanted = host_of(target);
    bool same_version = IN6_IS_ADDR_V4MAPPED(&own) == IN6_IS_ADDR_V4MAPPED(&wanted);
    return bound->v4.sin_port == target->v4.sin_port &&
           (is_wildcard(own) ? same_version || (!IN6_IS_ADDR_V4MAPPED(&own) && !is_v6_only)
                             : IN6_ARE_ADDR_EQUAL(&own, &wanted));
}

struct rb_address rb_connected_form(const struct rb_address *address, int family) {
    if (!rb_is_internet(address))
        return *address;
    struct in6_addr host = host_of(address);
    if (is_wildcard(host))
        host.s6_addr32[3] =
            htonl(IN6_IS_ADDR_V4MAPPED(&host) || family == AF_INET ? INADDR_LOOPBACK : 1);
    if (family == AF_INET)
        return (struct rb_address){.v4 = {AF_INET, address->v4.sin_port, {host.s6_addr32[3]}, {0}},
                                   .size = sizeof address->v4};
    return (struct rb_address){.v6 = {AF_INET6, address->v4.sin_port, .sin6_addr = host},
                               .size = sizeof address->v6};
}

/* ---- Names ---- */

struct rb_socket_name *rb_add_name(const struct rb_address *seen, int type) {
    if (name_count == MAX_NAMES)
        rb_refuse("a schedule binds or connects more than the limit of %d sockets", MAX_NAMES);
    shared->names[name_count] = (struct rb_socket_name){*seen, *seen, .type = type};
    return &shared->names[name_count++];
}

struct rb_address rb_abstract_address(const char *prefix, uint64_t number) {
    struct rb_address address = {.local.sun_family = AF_UNIX};
    int length = snprintf(address.local.sun_path + 1, sizeof address.local.sun_path - 1,
                          "%s-%016lx", prefix, number);
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

void rb_make_abstract(struct rb_socket_name *name) {
    if (!shared->abstract_count)
        rb_syscall(SYS_getrandom, &shared->abstract_count, sizeof shared->abstract_count);
    name->real = rb_abstract_address("racebench", ++shared->abstract_count);
}

in_port_t rb_unused_port(bool may_become_real) {
    size_t first = may_become_real ? rb_first_port_of_job() : FIRST_FREE_PORT + name_count;
    for (size_t number = first;; number++) {
        in_port_t port = htons((uint16_t)number);
        bool is_used = false;
        FOR_EACH_NEWEST_FIRST(name) {
            is_used |= rb_is_internet(&name->seen) && name->seen.v4.sin_port == port;
        }
        if (!is_used)
            return port;
    }
}

static bool are_equal(const struct rb_address *a, const struct rb_address *b) {
    return a->size == b->size && memcmp(&a->storage, &b->storage, a->size) == 0;
}

struct rb_socket_name *rb_name_at(const struct rb_address *target, int type, ino_t inode) {
    struct rb_address wanted = rb_connected_form(target, target->any.sa_family);
    FOR_EACH_NEWEST_FIRST(name) {
        if (rb_is_internet(target) ? name->type == type && rb_is_internet(&name->seen) &&
                                         covers(&name->seen, name->is_v6_only, &wanted)
            : inode ? name->inode == inode
                    : are_equal(&name->seen, target))
            return name;
    }
    return NULL;
}

static bool is_open(const struct rb_socket_name *name) {
    long probe = rb_syscall(SYS_socket, name->real.any.sa_family, name->type, 0);
    long error = rb_syscall(SYS_bind, probe, &name->real.storage, name->real.size);
    rb_syscall(SYS_close, probe);
    return error == -EADDRINUSE;
}

struct rb_socket_name *rb_next_to_listen(struct rb_socket_name *name) {
    struct rb_socket_name *next = name;
    FOR_EACH_NEWEST_FIRST(other) {
        if (other != next && other->type == name->type && rb_is_internet(&other->seen) &&
            are_equal(&other->seen, &name->seen) && is_open(other) &&
            (other->connections < next->connections || !is_open(next)))
            next = other;
    }
    next->connections++;
    return next;
}

bool rb_is_taken(const struct rb_address *address, int type, bool is_v6_only) {
    FOR_EACH_NEWEST_FIRST(name) {
        bool overlaps =
            !rb_is_internet(address)
                ? are_equal(&name->seen, address)
                : rb_is_internet(&name->seen) && (covers(&name->seen, name->is_v6_only, address) ||
                                                  covers(address, is_v6_only, &name->seen));
        if (name->type == type && overlaps && is_open(name))
            return true;
    }
    return false;
}

struct rb_socket_name *rb_name_behind(const struct rb_address *real) {
    FOR_EACH_NEWEST_FIRST(name) {
        if (real->size &&
            (rb_is_internet(real) ? rb_is_internet(&name->real) && rb_is_local(real) &&
                                        name->real.v4.sin_port == real->v4.sin_port
                                  : are_equal(&name->real, real)))
            return name;
    }
    return NULL;
}

struct rb_socket_name *rb_next_client(uint32_t listener) {
    for (struct rb_socket_name *name = shared->names; listener && name < shared->names + name_count;
         name++)
        if (name->listener == listener)
            return name;
    return NULL;
}
