// A program may close descriptors that it did not open.
#define _GNU_SOURCE
#include "../both.h"

#include <unistd.h>

int main(void) {
    closefrom(3);
    run_both(idle, idle);
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
}
