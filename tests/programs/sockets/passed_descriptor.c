// forks: may receive descriptors
// A pipe's end still orders its reader after its writer when it has gone through a socket.
#include "../both.h"
#include "loopback.h"

#include <string.h>

static int sockets[2], answer;

/* Sends `fd`, or else receives one and returns it. */
static int exchange(int fd) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)];
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *part = CMSG_FIRSTHDR(&message);
    *part = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(part), &fd, sizeof fd);
    assert((fd < 0 ? recvmsg(sockets[0], &message, 0) : sendmsg(sockets[1], &message, 0)) == 1);
    memcpy(&fd, CMSG_DATA(part), sizeof fd);
    return fd;
}

static void give(void) {
    int ends[2];
    assert(pipe(ends) == 0);
    close(exchange(ends[0]));
    answer = 42;
    assert(write(ends[1], "", 1) == 1);
}

static void take(void) {
    assert(read(exchange(-1), &(char){0}, 1) == 1 && answer == 42);
}

int main(void) {
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    run_both(give, take);
}
