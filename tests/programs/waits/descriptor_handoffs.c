// Data that is announced through a pipe, an eventfd or a socket pair is ordered, however the
// announcement is awaited and through whichever copy of the descriptor.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BY_READ, BY_POLL, BY_SELECT, BY_EPOLL, BY_STREAM, BY_CLOSE, BY_RECV, BY_SHUTDOWN, WAYS };

static int data[WAYS], readers[WAYS], writers[WAYS];

static void *announce(void *unused) {
    data[BY_READ] = 1;
    assert(writev(writers[BY_READ], (struct iovec[]){{"a", 1}, {"bc", 2}}, 2) == 3);
    data[BY_POLL] = 1;
    assert(write(writers[BY_POLL], "x", 1) == 1);
    data[BY_SELECT] = 1;
    assert(send(writers[BY_SELECT], "x", 1, 0) == 1);
    data[BY_EPOLL] = 1;
    assert(eventfd_write(writers[BY_EPOLL], 3) == 0);
    data[BY_STREAM] = 1;
    FILE *stream = fdopen(writers[BY_STREAM], "w");
    fprintf(stream, "line %d\n", 1);
    fclose(stream);
    data[BY_CLOSE] = 1;
    close(writers[BY_CLOSE]);
    assert(send(writers[BY_RECV], "ab", 2, 0) == 2);
    data[BY_RECV] = 1;
    assert(send(writers[BY_RECV], "cd", 2, 0) == 2);
    data[BY_SHUTDOWN] = 1;
    shutdown(writers[BY_SHUTDOWN], SHUT_WR);
    return unused;
}

static void open_channels(void) {
    for (int way = 0; way < WAYS; way++) {
        int pair[2];
        if (way == BY_EPOLL)
            pair[1] = dup(pair[0] = eventfd(0, 0));
        else if (way == BY_SELECT || way == BY_RECV || way == BY_SHUTDOWN)
            socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
        else
            assert(pipe(pair) == 0);
        readers[way] = fcntl(pair[0], F_DUPFD_CLOEXEC, 0);
        writers[way] = dup2(pair[1], pair[0]);
        close(pair[1]);
    }
}

int main(void) {
    static char text[8];
    pthread_t thread;
    open_channels();
    pthread_create(&thread, NULL, announce, NULL);

    assert(readv(readers[BY_READ], (struct iovec[]){{text, 2}, {text + 4, 2}}, 2) == 3);
    assert(data[BY_READ] && memcmp(text, "ab\0\0c", 5) == 0);

    struct pollfd entries[] = {{readers[BY_READ], POLLIN, 0}, {readers[BY_POLL], POLLIN, 0}};
    assert(poll(entries, 2, -1) == 1 && entries[1].revents == POLLIN && data[BY_POLL]);

    fd_set set;
    FD_ZERO(&set);
    FD_SET(readers[BY_READ], &set);
    FD_SET(readers[BY_SELECT], &set);
    assert(select(FD_SETSIZE, &set, NULL, NULL, NULL) == 1 && data[BY_SELECT]);
    assert(FD_ISSET(readers[BY_SELECT], &set) && !FD_ISSET(readers[BY_READ], &set));

    int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN | EPOLLET, {.ptr = &data[BY_EPOLL]}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, readers[BY_EPOLL], &event);
    assert(epoll_wait(epoll, &event, 1, 30000) == 1 && *(int *)event.data.ptr);
    assert(epoll_wait(epoll, &event, 1, 0) == 0);

    FILE *stream = fdopen(readers[BY_STREAM], "r");
    assert(fgets(text, sizeof text, stream) && strcmp(text, "line 1\n") == 0 && data[BY_STREAM]);
    assert(fileno(stream) == readers[BY_STREAM] && fgetc(stream) == EOF);

    assert(read(readers[BY_CLOSE], text, 1) == 0 && data[BY_CLOSE]);
    assert(recv(readers[BY_RECV], text, 4, MSG_WAITALL) == 4 && data[BY_RECV]);
    assert(recv(readers[BY_RECV], text, 4, MSG_DONTWAIT) == -1 && errno == EAGAIN);
    assert(read(readers[BY_SHUTDOWN], text, 1) == 0 && data[BY_SHUTDOWN]);
    return pthread_join(thread, NULL);
}
