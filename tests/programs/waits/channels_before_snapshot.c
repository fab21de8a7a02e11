// forks: opened before the snapshot
// Every schedule finds the pipe, the eventfd and the epoll instance as the snapshot left them, and
// can close them for good.
#include <racebench/racebench.h>

#include <assert.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static int channel[2], counter;

static void *finish(void *unused) {
    eventfd_write(counter, 2);
    assert(write(channel[1], "b", 1) == 1);
    close(channel[1]);
    return unused;
}

int main(void) {
    int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {.u32 = 7}};
    counter = eventfd(5, EFD_NONBLOCK);
    epoll_ctl(epoll, EPOLL_CTL_ADD, counter, &event);
    assert(pipe(channel) == 0 && write(channel[1], "a", 1) == 1);
    rb_snapshot();

    pthread_t thread;
    char text[4];
    ssize_t size = 0;
    eventfd_t count;
    pthread_create(&thread, NULL, finish, NULL);
    for (ssize_t part; (part = read(channel[0], text + size, sizeof text - size)) > 0;)
        size += part;
    assert(size == 2 && text[0] == 'a' && text[1] == 'b');
    assert(epoll_wait(epoll, &event, 1, -1) == 1 && event.data.u32 == 7);
    assert(eventfd_read(counter, &count) == 0 && count == 7 && eventfd_read(counter, &count) == -1);
    assert(epoll_wait(epoll, &event, 1, 0) == 0);
    eventfd_write(counter, 100);
    return pthread_join(thread, NULL);
}
