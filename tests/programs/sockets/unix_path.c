// options: --private
// A Unix socket orders its reader after its writer. The path that it leaves is gone in the next
// schedule.
#include "../both.h"

#include <assert.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const struct sockaddr_un address = {AF_UNIX, "server.sock"};
static int listener, request;

static void ask(void) {
    int client = socket(AF_UNIX, SOCK_STREAM, 0);
    assert(connect(client, (const struct sockaddr *)&address, sizeof address) == 0);
    request = 42;
    assert(write(client, "x", 1) == 1);
    close(client);
}

static void serve(void) {
    char byte;
    int connection = accept(listener, NULL, NULL);
    assert(read(connection, &byte, 1) == 1 && request == 42);
    assert(read(connection, &byte, 1) == 0);
}

int main(void) {
    struct stat status;
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0);
    assert(listen(listener, 1) == 0);
    assert(stat(address.sun_path, &status) == 0 && S_ISSOCK(status.st_mode));
    run_both(ask, serve);
}
