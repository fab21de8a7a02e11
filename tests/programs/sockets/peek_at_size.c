// A blocking peek of no bytes waits for a datagram, and gives its size.
#include "../both.h"

#include <assert.h>
#include <sys/socket.h>
#include <unistd.h>

static int ends[2];

static void send_late(void) {
    usleep(20000);
    send(ends[1], "hello", 5, 0);
}

static void peek(void) {
    assert(recv(ends[0], NULL, 0, MSG_PEEK | MSG_TRUNC) == 5);
}

int main(void) {
    assert(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    run_both(send_late, peek);
}
