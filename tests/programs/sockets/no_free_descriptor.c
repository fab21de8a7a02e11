// options: --private
// forks: prlimit64
// A socket that exists can connect, though no descriptor is left for another.
#include "../both.h"
#include "loopback.h"

#include <errno.h>
#include <sys/resource.h>

int main(void) {
    run_both(idle, idle);
    struct sockaddr_in address = loopback(FIXED_PORT);
    int listener = listen_on(FIXED_PORT), client = socket(AF_INET, SOCK_STREAM, 0);
    assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){client + 1, client + 1}) == 0);
    while (dup(listener) >= 0)
        continue;
    assert(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    assert(accept(listener, NULL, NULL) == -1 && errno == EMFILE);
}
