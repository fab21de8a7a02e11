// options: --private
// Closing with a linger of zero resets the connection, where a plain close ends the input.
#include "../both.h"
#include "loopback.h"

#include <errno.h>

static int listener;

static void serve(void) {
    int peer = accept(listener, NULL, NULL);
    setsockopt(peer, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(peer);
}

static void ask(void) {
    char byte;
    assert(read(connect_to(FIXED_PORT), &byte, 1) == -1 && errno == ECONNRESET);
}

int main(void) {
    listener = listen_on(FIXED_PORT);
    run_both(serve, ask);
}
