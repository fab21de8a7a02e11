/* Sockets between the program's own threads and processes. Each address that it binds is a *name*
 * of the schedule, and a socket that connects or sends to one is ordered with its owner. A socket
 * that reaches any other address is foreign.
 *
 * The kernel may know a name by another address than the program does:
 *
 *   TCP on loopback    an abstract Unix address; but without --private a program that has children
 *                      gets real ports, so that any child can reach them
 *   UDP on loopback    with --private, a port that the kernel chose
 *   Unix               with --private, an abstract address, and a stand-in for the socket's file */
#ifndef RB_INTERCEPT_SOCKETS_SOCKETS_H
#define RB_INTERCEPT_SOCKETS_SOCKETS_H

#include "scheduler/intercept/io/io.h"

#include <netinet/in.h>
#include <sys/un.h>

/* ---- name.c ---- */

struct rb_address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
    socklen_t size;
};

struct rb_socket_name {
    struct rb_address seen;
    struct rb_address real;
    int type;
    bool is_v6_only;
    uint32_t connections; /* that have been made to it */
    ino_t inode;          /* of a Unix socket's file */
    struct rb_end end;    /* of its socket */
    uint32_t listener;    /* the conduit that is yet to accept that socket's connection, or 0 */
};

void rb_socket_names_init(void);

/* The program's. Its size is 0 if it is none that a socket could have. */
struct rb_address rb_given_address(const void *address, long size);
/* Stores it as accept does. */
void rb_return_address(const struct rb_system_call *call, const struct rb_address *address,
                       void *buffer, socklen_t *size);

/* By getsockname or getpeername. */
struct rb_address rb_real_address_of(int fd, long number);

static inline bool rb_is_internet(const struct rb_address *address) {
    return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}
/* Loopback, or every interface. */
bool rb_is_local(const struct rb_address *address);

/* A new name for `seen`, whose real address is the same so far. */
struct rb_socket_name *rb_add_name(const struct rb_address *seen, int type);
struct rb_address rb_abstract_address(const char *prefix, uint64_t number);
/* Gives it an abstract address that no socket has had. */
void rb_make_abstract(struct rb_socket_name *name);
/* One that no name has. If it `may_become_real`, it differs from job to job. */
in_port_t rb_unused_port(bool may_become_real);

/* The latest name that a socket which sends to `target` would reach, or NULL. */
struct rb_socket_name *rb_name_at(const struct rb_address *target, int type, ino_t inode);
/* Listeners that share a port take turns: the one of `name`'s that is next. */
struct rb_socket_name *rb_next_to_listen(struct rb_socket_name *name);
/* Whether a socket that is still open has an address that this one would overlap. */
bool rb_is_taken(const struct rb_address *address, int type, bool is_v6_only);
/* The name that the kernel knows by that address, or NULL. */
struct rb_socket_name *rb_name_behind(const struct rb_address *real);
/* The oldest whose connection that listener has not accepted, or NULL. */
struct rb_socket_name *rb_next_client(uint32_t listener);

/* A name, or a peer's, as a socket of that family shows it once it is connected. */
struct rb_address rb_connected_form(const struct rb_address *address, int family);

/* ---- port.c ---- */

void rb_claim_ports(void);
size_t rb_first_port_of_job(void);
/* One of the job's that is no name's real port; or 0, which leaves the choice to Linux. */
in_port_t rb_spare_real_port(void);

/* ---- option.c: the options of a TCP socket outlive its change into a Unix one ---- */

rb_handler rb_set_socket_option, rb_get_socket_option;
void rb_apply_socket_options(uint32_t conduit, long fresh, bool is_real);
void rb_inherit_socket_options(struct rb_end listener, int fd);
int rb_socket_option(int fd, int level, int option);

/* ---- bind.c ---- */

rb_handler rb_socket, rb_bind, rb_listen, rb_get_socket_name;

/* The event of a call on a socket that has no peer. Returns false if it is no such socket. */
bool rb_await_socket(const struct rb_system_call *call);

/* Whether this is a TCP socket on a local address, and so is carried by a Unix one. */
bool rb_is_carried(const struct rb_address *address, int type);
static inline int rb_type_of(struct rb_end end) {
    return end.flavour & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
}

/* Binds a socket that has no address to a free port. Returns its name, or NULL. */
struct rb_socket_name *rb_own_name(int fd);

/* The name that a socket of this type reaches at `target`, or NULL. */
struct rb_socket_name *rb_find_target(const struct rb_address *target, int type);

/* After rb_adopt_descriptors: those that have a name are again what they were before the exec. */
void rb_adopt_sockets(void);

/* The program is about to have a child. */
void rb_use_real_ports(void);
/* Makes a socket that is not connected a real one again, and foreign. */
void rb_give_up_socket(int fd);

/* ---- connect.c ---- */

rb_handler rb_connect, rb_accept, rb_shutdown;

/* ---- message.c: the calls that take or give an address with their data ---- */

rb_handler rb_exchange, rb_exchange_several;

/* Whether the address is of the datagram socket's kind. If not, the kernel has the error. */
bool rb_can_reach(int fd, const struct rb_address *target);
/* Where the kernel is to send for `target`. `conduit` gets the receiver, or 0 if unknown. */
struct rb_address rb_route_datagrams(int fd, const struct rb_address *target, uint32_t *conduit);

#endif
