/* A child serves one client on a port that the system chose, and is the first to close. */
#include "../../programs/children/child.h"
#include "../../programs/sockets/loopback.h"

static int listener;

static void serve(void) {
    close(accept(listener, NULL, NULL));
}

int main(void) {
    run_both(idle, idle);
    struct sockaddr_in address = loopback(ANY_PORT);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    assert(listen(listener, 1) == 0);
    pid_t child = start_child(serve);
    assert(read(connect_to(port_of(listener)), &(char){0}, 1) == 0 && status_of(child) == 0);
}
