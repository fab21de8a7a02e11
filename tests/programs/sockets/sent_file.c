// options: --private
// seeds: 30
// flags: -D_GNU_SOURCE
// A file that no socket could hold goes through one with sendfile, and on into a pipe with splice.
#include "../both.h"
#include "loopback.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>

enum { SIZE = 1 << 19 };

static int listener;

static void send_file(void) {
    int file = fileno(tmpfile()), client = connect_to(port_of(listener));
    assert(pwrite(file, "!", 1, SIZE - 1) == 1);
    assert(sendfile(client, file, NULL, SIZE) == SIZE && lseek(file, 0, SEEK_CUR) == SIZE);
    close(client);
}

static void receive(void) {
    static char buffer[SIZE];
    int server = accept(listener, NULL, NULL), ends[2];
    assert(pipe(ends) == 0 && read_fully(server, buffer, SIZE - 1) == SIZE - 1);
    assert(splice(server, NULL, ends[1], NULL, SIZE, 0) == 1);
    assert(read(ends[0], buffer, SIZE) == 1 && *buffer == '!');
}

int main(void) {
    listener = listen_on(ANY_PORT);
    run_both(send_file, receive);
}
