// usage: endless_output [until-trimmed]
// A hang that logs. Only the end of its output is kept, so the rest must take no memory.
#include "../../programs/both.h"

#include <stdio.h>
#include <sys/stat.h>

static int is_trimmed(void) {
    struct stat file;
    return fstat(fileno(stdout), &file) == 0 && file.st_blocks * 512 < file.st_size / 2;
}

int main(int argc, char **argv) {
    run_both(idle, idle);
    while (argc == 1 || !is_trimmed())
        puts("waiting for the server to come up "
             "......................................................");
    return 0;
}
