/* The baseline of stress testing: starts a program again and again, and prints how often a second.
 *
 * usage: restart COUNT PROGRAM [ARGS] */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    double start = now();
    for (long i = 0; i < count; i++) {
        pid_t child;
        int status;
        if (posix_spawn(&child, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
            waitpid(child, &status, 0) != child) {
            fprintf(stderr, "restart: cannot run %s\n", argv[2]);
            return 1;
        }
    }
    printf("%.3f\n", (double)count / (now() - start));
    return count > 0 ? 0 : 2;
}
