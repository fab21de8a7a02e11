// options: --private
// Each of two listeners that share a port gets some of its connections.
#include "../both.h"
#include "loopback.h"

enum { CLIENTS = 24 };

static int listeners[2];

static int listen_on_shared_port(void) {
    struct sockaddr_in address = loopback(FIXED_PORT);
    int listener = socket(AF_INET, SOCK_STREAM, 0), yes = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEPORT, &yes, sizeof yes);
    assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    assert(listen(listener, CLIENTS) == 0);
    return listener;
}

static void serve(void) {
    assert(accept(listeners[0], NULL, NULL) >= 0 && accept(listeners[1], NULL, NULL) >= 0);
}

static void ask(void) {
    for (int i = 0; i < CLIENTS; i++)
        assert(connect_to(FIXED_PORT) >= 0);
}

int main(void) {
    listeners[0] = listen_on_shared_port();
    listeners[1] = listen_on_shared_port();
    run_both(serve, ask);
}
