// forks: opened before the snapshot
// A connection is no leftover of another schedule, though it comes before the first accept.
#include "../both.h"
#include "loopback.h"

#include <racebench/racebench.h>

static int listener, port;

static void serve(void) {
    assert(write(accept(listener, NULL, NULL), "", 1) == 1);
}

static void ask(void) {
    assert(read(connect_to(port), &(char){0}, 1) == 1);
}

int main(void) {
    listener = listen_on(ANY_PORT);
    port = port_of(listener);
    rb_snapshot();
    run_both(serve, ask);
}
