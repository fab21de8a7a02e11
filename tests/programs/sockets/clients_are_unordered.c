// expect: data-race
// options: --private
// Two clients talk to a server over TCP on a fixed port. Their connections order nothing between
// them, so their count of replies races.
#include "../both.h"
#include "loopback.h"

#include <stdatomic.h>

#ifdef FIXED
static atomic_int replies;
#else
static int replies;
#endif

static void *answer(void *argument) {
    char byte;
    int connection = (int)(long)argument;
    assert(read(connection, &byte, 1) == 1 && write(connection, &byte, 1) == 1);
    close(connection);
    return NULL;
}

static void ask(void) {
    char byte = 'x';
    int client = connect_to(FIXED_PORT);
    assert(write(client, &byte, 1) == 1 && read(client, &byte, 1) == 1);
    replies++; // cause
    close(client);
}

int main(void) {
    int listener = listen_on(FIXED_PORT);
    pthread_t threads[4] = {start(ask), start(ask)};
    for (int i = 2; i < 4; i++)
        pthread_create(&threads[i], NULL, answer, (void *)(long)accept(listener, NULL, NULL));
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    close(listener);
    return replies == 0;
}
