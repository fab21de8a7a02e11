/* Pipes, socket pairs and eventfds: making, copying, using and waiting for them. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>

/* A slot is a fixed descriptor, open or not, far above those that the process was started with. */
enum { FIRST_SLOT = 200, SLOTS = 5, EPOLL = FIRST_SLOT + SLOTS };

static int some_slot(void) {
    return FIRST_SLOT + (int)pick_below("slot", SLOTS);
}

static void move(int fd, int slot) {
    CALL(dup2(fd, slot));
    close(fd);
}

static void open_some(void) {
    int ends[2], slot = some_slot();
    long result;
    switch (below(3)) {
    case 0:
        ends[0] = eventfd(PICK(0, 3), EFD_NONBLOCK | PICK(0, EFD_SEMAPHORE, EFD_CLOEXEC, 2));
        if (SHOW(ends[0] >= 0))
            move(ends[0], slot);
        return;
    case 1:
        result = CALL(pipe2(ends, O_NONBLOCK | PICK(0, O_CLOEXEC, O_DIRECT, O_APPEND)));
        break;
    default:
        result = CALL(socketpair(
            AF_UNIX, SOCK_NONBLOCK | PICK(SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET, 9), 0, ends));
    }
    if (result == 0) {
        move(ends[0], slot);
        move(ends[1], FIRST_SLOT + (slot + 1) % SLOTS);
    }
}

static void begin(void) {
    signal(SIGPIPE, SIG_IGN);
    move(epoll_create1(0), EPOLL);
    for (int i = 0; i < 3; i++)
        open_some();
}

static void transfer(int fd) {
    uint64_t data[2] = {PICK(0, 1, 7, -2, -1), 0};
    size_t size = PICK(0, 3, 8, 8, 16);
    struct iovec pieces[] = {{data, size / 2}, {(char *)data + size / 2, size - size / 2}};
    switch (below(8)) {
    case 0:
    case 1:
        CALL(write(fd, data, size));
        return;
    case 2:
        CALL(writev(fd, pieces, PICK(0, 1, 2)));
        return;
    case 3:
        CALL(send(fd, data, size, PICK(0, MSG_DONTWAIT, MSG_NOSIGNAL)));
        return;
    case 4:
        CALL(read(fd, data, size));
        break;
    case 5:
        CALL(readv(fd, pieces, PICK(0, 1, 2)));
        break;
    case 6:
        CALL(recv(fd, data, size, PICK(0, MSG_PEEK, MSG_WAITALL, MSG_DONTWAIT)));
        break;
    default:
        CALL(pread(fd, data, size, 0));
    }
    SHOW(data[0]);
}

static void control(int fd) {
    int unread = 0;
    switch (below(7)) {
    case 0:
        CALL(close(fd));
        break;
    case 1:
        CALL(dup2(fd, some_slot()));
        break;
    case 2:
        CALL(dup3(fd, some_slot(), PICK(0, O_CLOEXEC, O_APPEND)));
        break;
    case 3:
        CALL(fcntl(fd, PICK(F_GETFD, F_GETFL)));
        break;
    case 4:
        CALL(shutdown(fd, PICK(SHUT_RD, SHUT_WR, SHUT_RDWR, 9)));
        break;
    case 5:
        CALL(ioctl(fd, FIONREAD, &unread));
        SHOW(unread);
        break;
    default:
        open_some();
    }
}

static void use_poll(int fd) {
    struct pollfd asked[] = {{fd, PICK(POLLIN, POLLOUT, POLLIN | POLLOUT | POLLRDHUP, 0), -1},
                             {below(4) ? some_slot() : -1, POLLIN, -1}};
    nfds_t count = PICK(0, 1, 2, 2);
    if (below(2))
        CALL(poll(asked, count, 0));
    else
        CALL(ppoll(asked, count, some_duration(), NULL));
    SHOW(asked[0].revents);
    SHOW(asked[1].revents);
}

static void use_select(int fd) {
    fd_set readable, writable;
    FD_ZERO(&readable);
    FD_SET(fd, &readable);
    writable = readable;
    int count = PICK(EPOLL, EPOLL, 0, -1);
    if (below(2))
        CALL(select(count, &readable, &writable, NULL, &(struct timeval){0, PICK(0, 20, -1)}));
    else
        CALL(pselect(count, &readable, NULL, NULL, some_duration(), NULL));
    SHOW(FD_ISSET(fd, &readable));
    SHOW(FD_ISSET(fd, &writable));
}

static void use_epoll(int fd) {
    struct epoll_event events[SLOTS] = {{.data.fd = fd}};
    if (below(2)) {
        events->events = PICK(EPOLLIN, EPOLLOUT, EPOLLIN | EPOLLRDHUP);
        events->events |= PICK(0, EPOLLET, EPOLLONESHOT);
        int operation = PICK(EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_MOD, EPOLL_CTL_DEL, 9);
        CALL(epoll_ctl(EPOLL, operation, fd, events));
        return;
    }
    long count = CALL(epoll_wait(below(8) ? EPOLL : fd, events, PICK(SLOTS, SLOTS, 1, 0), 0));
    for (long i = 0; i < count; i++) {
        SHOW(events[i].data.fd);
        SHOW(events[i].events);
    }
}

static int blocking[2];

static void write_and_close(void) {
    if (write(blocking[1], "abc", 3) == 3)
        close(blocking[1]);
}

static void wait_for_a_writer(void) {
    char data[8];
    if ((below(2) ? CALL(pipe(blocking)) : CALL(socketpair(AF_UNIX, SOCK_STREAM, 0, blocking))) !=
        0)
        return;
    meanwhile(write_and_close);
    if (below(2))
        CALL(poll(&(struct pollfd){blocking[0], POLLIN, 0}, 1, -1));
    while (CALL(read(blocking[0], data, sizeof data)) > 0) {
    }
    close(blocking[0]);
}

static void step(void) {
    static void (*const uses[])(int) = {transfer, transfer,   transfer,  transfer, control,
                                        use_poll, use_select, use_epoll, use_epoll};
    if (below(32) == 0) {
        wait_for_a_writer();
        return;
    }
    int fd = some_slot();
    uses[below(sizeof uses / sizeof *uses)](fd);
}

static void end(void) {
    for (int fd = FIRST_SLOT; fd <= EPOLL; fd++)
        CALL(close(fd));
}

FAMILY(descriptor, .begin = begin, .step = step, .end = end);
