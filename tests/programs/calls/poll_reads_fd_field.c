// poll writes only revents, so reading .fd meanwhile is no race.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <poll.h>
#include <sys/eventfd.h>

static struct pollfd wake;

static void await(void) {
    assert(poll(&wake, 1, -1) == 1);
}

static void notify(void) {
    eventfd_write(wake.fd, 1);
    assert(wake.events == POLLIN);
}

int main(void) {
    wake = (struct pollfd){eventfd(0, 0), POLLIN, 0};
    run_both(await, notify);
}
