/* Real ports that no other job takes, though jobs run the same program at the same time.
 *
 * Linux usually hands out no port from 61,000 up. Each worker claims a block of those, by holding
 * an abstract name for as long as it lives. */
#include "scheduler/base/channel.h"
#include "scheduler/intercept/sockets/sockets.h"

enum {
    FIRST_SPARE_PORT = 61000,
    PORTS_OF_JOB = 16,
    BLOCKS = (65536 - FIRST_SPARE_PORT) / PORTS_OF_JOB
};

static size_t block;

static bool is_claimed_by_another(long claim) {
    struct rb_address name = rb_abstract_address("racebench-ports", block);
    return rb_syscall(SYS_bind, claim, &name.storage, name.size) == -EADDRINUSE;
}

void rb_claim_ports(void) {
    int claim = rb_private_fd(rb_syscall(SYS_socket, AF_UNIX, SOCK_STREAM, 0));
    block = (size_t)rb_syscall(SYS_getpid) % BLOCKS;
    for (int tries = 0; tries < BLOCKS && is_claimed_by_another(claim); tries++)
        block = (block + 1) % BLOCKS;
}

size_t rb_first_port_of_job(void) {
    return FIRST_SPARE_PORT + block * PORTS_OF_JOB;
}

in_port_t rb_spare_real_port(void) {
    struct rb_address address = {.v4.sin_family = AF_INET, .size = sizeof address.v4};
    for (size_t i = 0; i < PORTS_OF_JOB; i++) {
        address.v4.sin_port = htons((uint16_t)(rb_first_port_of_job() + i));
        if (!rb_name_behind(&address))
            return address.v4.sin_port;
    }
    return 0;
}
