// A server on a port of the system's choice needs no --private. A connection that is made without
// blocking has the same addresses at both ends, and its reader is ordered after its writer.
#include "../both.h"
#include "loopback.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>

static int listener, server_port, client_port;

static void ask(void) {
    struct sockaddr_in address = loopback(server_port);
    int client = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), yes = 1, error = -1;
    socklen_t size = sizeof error;
    assert(setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes) == 0);
    assert(connect(client, (struct sockaddr *)&address, sizeof address) == 0 ||
           errno == EINPROGRESS);
    assert(poll(&(struct pollfd){client, POLLOUT, 0}, 1, -1) == 1);
    assert(getsockopt(client, SOL_SOCKET, SO_ERROR, &error, &size) == 0 && error == 0);
    client_port = port_of(client);
    assert(write(client, "x", 1) == 1);
}

static void serve(void) {
    char byte;
    struct sockaddr_in peer;
    socklen_t size = sizeof peer;
    int connection = accept(listener, (struct sockaddr *)&peer, &size);
    assert(read(connection, &byte, 1) == 1 && port_of(connection) == server_port);
    assert(ntohs(peer.sin_port) == client_port && ntohl(peer.sin_addr.s_addr) == INADDR_LOOPBACK);
}

int main(void) {
    listener = listen_on(ANY_PORT);
    server_port = port_of(listener);
    assert(server_port != ANY_PORT);
    run_both(ask, serve);
}
