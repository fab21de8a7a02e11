// Every timeout on a descriptor, and a timerfd, passes on the virtual clock.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static int timer, armed;

/* To the nearest ten, since the last call. */
static long seconds_passed(void) {
    static struct timespec last;
    struct timespec before = last;
    clock_gettime(CLOCK_MONOTONIC, &last);
    return (last.tv_sec - before.tv_sec + 5) / 10 * 10;
}

static void *arm(void *unused) {
    armed = 1;
    timerfd_settime(timer, 0, &(struct itimerspec){{.tv_sec = 10}, {.tv_sec = 60}}, NULL);
    return unused;
}

int main(void) {
    int pair[2], epoll = epoll_create1(0);
    uint64_t count;
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    struct pollfd entry = {pair[0], POLLIN, 0};
    struct epoll_event event = {EPOLLIN, {0}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, pair[0], &event);
    seconds_passed();

    assert(poll(&entry, 1, 10000) == 0 && seconds_passed() == 10);
    assert(poll(NULL, 0, 20000) == 0 && seconds_passed() == 20);
    assert(ppoll(&entry, 1, &(struct timespec){30, 0}, NULL) == 0 && seconds_passed() == 30);
    assert(epoll_pwait(epoll, &event, 1, 40000, NULL) == 0 && seconds_passed() == 40);

    fd_set set;
    struct timeval limit = {.tv_sec = 50};
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    assert(read(pair[0], &count, 1) == -1 && errno == EAGAIN && seconds_passed() == 50);
    FD_ZERO(&set);
    FD_SET(pair[0], &set);
    assert(select(pair[0] + 1, &set, NULL, NULL, &limit) == 0 && seconds_passed() == 50);
    assert(limit.tv_sec == 0 && !FD_ISSET(pair[0], &set));

    pthread_t thread;
    struct itimerspec left;
    timer = timerfd_create(CLOCK_MONOTONIC, 0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &event);
    pthread_create(&thread, NULL, arm, NULL);
    assert(epoll_wait(epoll, &event, 1, -1) == 1 && armed && seconds_passed() == 60);
    sleep(22);
    assert(read(timer, &count, sizeof count) == sizeof count && count == 3);
    assert(timerfd_gettime(timer, &left) == 0 && left.it_value.tv_sec < 8);
    assert(read(timer, &count, sizeof count) == sizeof count && count == 1);
    assert(seconds_passed() == 30);

    signal(SIGPIPE, SIG_IGN);
    close(pair[0]);
    assert(write(pair[1], "x", 1) == -1 && errno == EPIPE);
    return pthread_join(thread, NULL);
}
