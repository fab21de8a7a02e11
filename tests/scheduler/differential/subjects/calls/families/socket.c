/* TCP and UDP on loopback. No call waits, and no connection is used once it may have been reset. */
#include "../calls.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

static int listener, ends[2], datagrams[2];

static struct sockaddr_in name_of(int socket) {
    struct sockaddr_in name = {0};
    getsockname(socket, (struct sockaddr *)&name, &(socklen_t){sizeof name});
    return name;
}

static int bound_socket(int type, in_addr_t host) {
    int bound = socket(AF_INET, type, 0);
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr = {htonl(host)}};
    CALL(bind(bound, (struct sockaddr *)&name, sizeof name));
    return bound;
}

static void begin(void) {
    listener = bound_socket(SOCK_STREAM, INADDR_LOOPBACK);
    CALL(listen(listener, 4));
    ends[0] = ends[1] = -1;
    for (int i = 0; i < 2; i++)
        datagrams[i] = bound_socket(SOCK_DGRAM | SOCK_NONBLOCK, INADDR_LOOPBACK);
}

static void reconnect(void) {
    struct sockaddr_in server = name_of(listener), client, peer;
    close(ends[0]);
    close(ends[1]);
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    CALL(connect(ends[0], (struct sockaddr *)&server, sizeof server));
    ends[1] = accept(listener, (struct sockaddr *)&client, &(socklen_t){sizeof client});
    SHOW(client.sin_port == name_of(ends[0]).sin_port);
    SHOW(ntohl(client.sin_addr.s_addr));
    CALL(getpeername(ends[0], (struct sockaddr *)&peer, &(socklen_t){sizeof peer}));
    SHOW(memcmp(&peer, &server, sizeof peer));
    SHOW(name_of(ends[1]).sin_port == server.sin_port);
    for (int i = 0; i < 2; i++)
        CALL(setsockopt(ends[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
}

/* A read may be short, so only the sum counts. */
static void drain(int end) {
    char bytes[64];
    long total = 0, count;
    while ((count = recv(end, bytes, sizeof bytes, MSG_DONTWAIT)) > 0)
        total += count;
    int error = count < 0 ? errno : 0;
    SHOW(total);
    SHOW(error);
}

static void show_option(int socket, int level, int name) {
    int value = -1;
    CALL(getsockopt(socket, level, name, &value, &(socklen_t){sizeof value}));
    SHOW(value);
}

static void use_connection(int side) {
    struct pollfd entry = {ends[side], POLLIN | POLLOUT | POLLRDHUP, 0};
    switch (below(6)) {
    case 0:
        if (ends[!side] >= 0)
            CALL(send(ends[side], "message", PICK(1, 7), MSG_NOSIGNAL));
        break;
    case 1:
        drain(ends[side]);
        break;
    case 2:
        CALL(poll(&entry, 1, 0));
        SHOW(entry.revents);
        break;
    case 3:
        shutdown(ends[side], SHUT_WR);
        break;
    case 4:
        drain(ends[side]);
        close(ends[side]);
        ends[side] = -1;
        break;
    default:
        show_option(ends[side], SOL_SOCKET,
                    (int)PICK(SO_DOMAIN, SO_TYPE, SO_PROTOCOL, SO_ERROR, SO_ACCEPTCONN));
        show_option(ends[side], IPPROTO_TCP, (int)PICK(TCP_NODELAY, TCP_CORK, 999));
    }
}

static void use_datagrams(int side) {
    char bytes[8];
    struct sockaddr_in other = name_of(datagrams[!side]), sender = {0};
    unsigned kind = below(5);
    if (kind < 2)
        CALL(sendto(datagrams[side], "message", PICK(0, 7), 0, (struct sockaddr *)&other,
                    sizeof other));
    else if (kind == 2)
        CALL(connect(datagrams[side], (struct sockaddr *)&other, sizeof other));
    else if (CALL(recvfrom(datagrams[side], bytes, PICK(4, 8), PICK(0, MSG_PEEK, MSG_TRUNC),
                           (struct sockaddr *)&sender, &(socklen_t){sizeof sender})) >= 0)
        SHOW(memcmp(&sender, &other, sizeof sender));
}

static void misuse(void) {
    struct sockaddr_in taken = name_of(listener);
    int fresh = socket(AF_INET, SOCK_STREAM, 0),
        idle = bound_socket(SOCK_STREAM, PICK(INADDR_LOOPBACK, INADDR_ANY));
    struct sockaddr_in deaf = name_of(idle);
    SHOW(ntohl(deaf.sin_addr.s_addr));
    deaf.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    CALL(bind(fresh, (struct sockaddr *)&taken, PICK(sizeof taken, 4)));
    CALL(bind(idle, (struct sockaddr *)&taken, sizeof taken));
    CALL(accept(idle, NULL, NULL));
    CALL(getpeername(idle, (struct sockaddr *)&taken, &(socklen_t){sizeof taken}));
    CALL(recv(idle, &taken, 1, 0));
    CALL(connect(fresh, (struct sockaddr *)&deaf, sizeof deaf));
    close(fresh);
    close(idle);
}

static void step(void) {
    unsigned kind = below(12);
    if (kind == 0)
        reconnect();
    else if (kind == 1)
        misuse();
    else if (kind < 5)
        use_datagrams((int)pick_below("side", 2));
    else
        use_connection((int)pick_below("side", 2));
}

static void end(void) {
    close(listener);
    for (int i = 0; i < 2; i++) {
        close(ends[i]);
        close(datagrams[i]);
    }
}

FAMILY(socket, .begin = begin, .step = step, .end = end);
