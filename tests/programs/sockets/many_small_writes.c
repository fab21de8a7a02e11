// options: --private
// seeds: 50
// A thousand small writes fit in a TCP connection that nobody reads yet.
#include "../both.h"
#include "loopback.h"

enum { WRITES = 1000 };

static int client;

static void send_all(void) {
    for (int i = 0; i < WRITES; i++)
        assert(write(client, &i, sizeof i) == sizeof i);
    close(client);
}

int main(void) {
    static int numbers[WRITES + 1];
    int listener = listen_on(FIXED_PORT);
    client = connect_to(FIXED_PORT);
    int server = accept(listener, NULL, NULL);
    run_both(send_all, idle);
    assert(read_fully(server, numbers, sizeof numbers) == WRITES * sizeof(int));
    for (int i = 0; i < WRITES; i++)
        assert(numbers[i] == i);
}
