// suppress: race:^memset$
// seeds: 10
// ThreadSanitizer's stacks begin with the intercepted call, so a rule may name it.
#define _GNU_SOURCE
#include "../both.h"

#include <string.h>

char buffer[4096];
static volatile size_t size = sizeof buffer;

static void clear(void) {
    memset(buffer, 1, size);
}

int main(void) {
    run_both(clear, clear);
}
