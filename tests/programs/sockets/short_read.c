// expect: assertion
// options: --private
// The server takes one read for one message. TCP may deliver a single write in parts.
#include "../both.h"
#include "loopback.h"

#include <string.h>

static const char request[] = "GET /index";
static int listener;

static void ask(void) {
    assert(write(connect_to(FIXED_PORT), request, sizeof request) == sizeof request);
}

static void serve(void) {
    char message[sizeof request] = "";
    int connection = accept(listener, NULL, NULL);
#ifdef FIXED
    read_fully(connection, message, sizeof message);
#else
    assert(read(connection, message, sizeof message) > 0); // cause
#endif
    assert(strcmp(message, request) == 0); // cause
}

int main(void) {
    listener = listen_on(FIXED_PORT);
    run_both(ask, serve);
}
