// options: --private
// A datagram for an address of another family gets the kernel's error, whether or not it is bound.
#include "../both.h"
#include "loopback.h"

#include <errno.h>
#include <sys/un.h>

static int error_of_sending(int family, const void *address, socklen_t size) {
    return sendto(socket(family, SOCK_DGRAM, 0), "x", 1, 0, address, size) < 0 ? errno : 0;
}

int main(void) {
    struct sockaddr_un path = {AF_UNIX, "nobody"};
    struct sockaddr_in port = loopback(FIXED_PORT);
    run_both(idle, idle);
    assert(error_of_sending(AF_INET, &path, sizeof path) == EAFNOSUPPORT);
    assert(error_of_sending(AF_UNIX, &port, sizeof port) == EINVAL);
    assert(error_of_sending(AF_UNIX, &path, sizeof path) == ENOENT);
    assert(bind(socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr *)&path, sizeof path) == 0);
    assert(error_of_sending(AF_INET, &path, sizeof path) == EAFNOSUPPORT);
}
