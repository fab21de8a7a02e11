// expect: deadlock
// A request is written whole before any of its echo is read, so both pipes fill up. The fixed twin
// reads as it goes.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { PAGE = 4096, SIZE = 5 * PAGE };

static int requests[2], replies[2];
static char request[SIZE], reply[SIZE];

static void *echo(void *unused) {
    char buffer[PAGE];
    for (ssize_t size; (size = read(requests[0], buffer, sizeof buffer)) > 0;)
        assert(write(replies[1], buffer, size) == size); // cause
    return unused;
}

static void *ask(void *unused) {
    assert(write(requests[1], request, SIZE) == SIZE); // cause
    close(requests[1]);
    return unused;
}

int main(void) {
    pthread_t server;
    assert(pipe(requests) == 0 && pipe(replies) == 0);
    fcntl(requests[1], F_SETPIPE_SZ, PAGE);
    fcntl(replies[1], F_SETPIPE_SZ, PAGE);
    request[SIZE - 1] = 1;
    pthread_create(&server, NULL, echo, NULL);
#ifdef FIXED
    pthread_t client;
    pthread_create(&client, NULL, ask, NULL);
    pthread_detach(client);
#else
    ask(NULL);
#endif
    for (ssize_t done = 0; done < SIZE;)
        done += read(replies[0], reply + done, SIZE - done);
    assert(reply[SIZE - 1] == 1);
    return pthread_join(server, NULL);
}
