// expect: deadlock
// options: --private
// A datagram that is sent before its port is bound is lost, and the server waits for ever.
#include "../both.h"
#include "loopback.h"

static int server;

static void open_server(void) {
    server = bind_to(SOCK_DGRAM, FIXED_PORT); // cause
}

static void announce(void) {
    struct sockaddr_in address = loopback(FIXED_PORT);
    int client = socket(AF_INET, SOCK_DGRAM, 0);
    assert(sendto(client, "x", 1, 0, (struct sockaddr *)&address, sizeof address) == 1); // cause
}

int main(void) {
    char byte;
    run_racing(open_server, announce);
    assert(recv(server, &byte, 1, 0) == 1);
}
