// options: --private
// Opening a FIFO waits for its other end, its reader is ordered after its writer, and the writer's
// close ends the input.
#include "../both.h"
#include "text.h"

#include <sys/stat.h>

static int result;

static void produce(void) {
    int output = open("queue", O_WRONLY);
    result = 42;
    assert(write(output, "x", 1) == 1);
    close(output);
}

static void consume(void) {
    char byte;
    int input = open("queue", O_RDONLY);
    assert(read(input, &byte, 1) == 1 && result == 42);
    assert(read(input, &byte, 1) == 0);
    close(input);
}

int main(void) {
    assert(mkfifo("queue", 0600) == 0);
    assert(open("queue", O_WRONLY | O_NONBLOCK) == -1 && errno == ENXIO);
    run_both(produce, consume);
}
