// expect: assertion
// options: --private
// The client is refused if it connects before the server's thread listens.
#include "../both.h"
#include "loopback.h"

static void serve(void) {
    listen_on(FIXED_PORT); // cause
}

static void ask(void) {
    assert(connect_to(FIXED_PORT) >= 0); // cause
}

int main(void) {
    run_racing(serve, ask);
}
