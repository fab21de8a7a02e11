// options: --private
// seeds: 50
// Sockets that would let others share their ports get only what is sent to their own.
#include "../both.h"
#include "loopback.h"

enum { PORTS = 150 };

static int servers[PORTS];

static void announce(void) {
    int client = socket(AF_INET, SOCK_DGRAM, 0);
    for (int i = 0; i < PORTS; i++) {
        struct sockaddr_in address = loopback(FIXED_PORT + i);
        assert(sendto(client, &i, sizeof i, 0, (struct sockaddr *)&address, sizeof address) > 0);
    }
}

static void listen_to_each(void) {
    for (int i = 0; i < PORTS; i++) {
        int meant_for = -1;
        assert(recv(servers[i], &meant_for, sizeof meant_for, 0) > 0 && meant_for == i);
    }
}

int main(void) {
    for (int i = 0; i < PORTS; i++)
        servers[i] = bind_to(SOCK_DGRAM, FIXED_PORT + i);
    run_both(announce, listen_to_each);
}
