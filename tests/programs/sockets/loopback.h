/* Sockets on 127.0.0.1. */
#ifndef TESTS_PROGRAMS_SOCKETS_LOOPBACK_H
#define TESTS_PROGRAMS_SOCKETS_LOOPBACK_H

#include <arpa/inet.h>
#include <assert.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ANY_PORT = 0, FIXED_PORT = 28413 };

static inline struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static inline int bind_to(int type, int port) {
    struct sockaddr_in address = loopback(port);
    int bound = socket(AF_INET, type, 0), yes = 1;
    setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    assert(bind(bound, (struct sockaddr *)&address, sizeof address) == 0);
    return bound;
}

static inline int listen_on(int port) {
    int listener = bind_to(SOCK_STREAM, port);
    assert(listen(listener, 4) == 0);
    return listener;
}

static inline int port_of(int bound) {
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    assert(getsockname(bound, (struct sockaddr *)&address, &size) == 0);
    assert(address.sin_family == AF_INET && size == sizeof address);
    return ntohs(address.sin_port);
}

/* Returns -1, with errno, if the connection fails. */
static inline int connect_to(int port) {
    struct sockaddr_in address = loopback(port);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    return connect(client, (struct sockaddr *)&address, sizeof address) == 0 ? client : -1;
}

/* Returns less than `size` only at the end of the input. */
static inline size_t read_fully(int stream, void *buffer, size_t size) {
    size_t total = 0;
    for (ssize_t part = 1; total < size && part > 0; total += part) {
        part = read(stream, (char *)buffer + total, size - total);
        assert(part >= 0);
    }
    return total;
}

#endif
