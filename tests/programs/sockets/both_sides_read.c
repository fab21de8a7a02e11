// expect: deadlock
// options: --private
// The server reads to the end of the request before it replies, and the client never ends it.
#include "../both.h"
#include "loopback.h"

static int listener;

static void ask(void) {
    char reply;
    int client = connect_to(FIXED_PORT);
    assert(write(client, "ping", 4) == 4);
#ifdef FIXED
    shutdown(client, SHUT_WR);
#endif
    assert(read(client, &reply, 1) == 1); // cause
}

static void serve(void) {
    char request[16];
    int connection = accept(listener, NULL, NULL);
    assert(read_fully(connection, request, sizeof request) == 4); // cause
    assert(write(connection, "!", 1) == 1);
}

int main(void) {
    listener = listen_on(FIXED_PORT);
    run_both(ask, serve);
}
