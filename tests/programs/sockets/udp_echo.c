// options: --private
// Datagrams keep their bounds, and a reply reaches a sender that never bound a port.
#include "../both.h"
#include "loopback.h"

static int server, served;

static void serve(void) {
    for (int i = 0; i < 2; i++) {
        char text[16];
        struct sockaddr_in peer;
        socklen_t size = sizeof peer;
        ssize_t length = recvfrom(server, text, sizeof text, 0, (struct sockaddr *)&peer, &size);
        served++;
        assert(sendto(server, text, length, 0, (struct sockaddr *)&peer, size) == length);
    }
}

static void ask(void) {
    char text[16];
    struct sockaddr_in address = loopback(FIXED_PORT);
    int client = socket(AF_INET, SOCK_DGRAM, 0);
    assert(sendto(client, "one", 3, 0, (struct sockaddr *)&address, sizeof address) == 3);
    assert(sendto(client, "three", 5, 0, (struct sockaddr *)&address, sizeof address) == 5);
    assert(recv(client, text, sizeof text, 0) == 3);
    assert(recv(client, text, sizeof text, 0) == 5 && served == 2);
}

int main(void) {
    server = bind_to(SOCK_DGRAM, FIXED_PORT);
    run_both(serve, ask);
}
