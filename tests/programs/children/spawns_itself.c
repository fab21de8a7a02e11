// expect: deadlock
// forks: start a child
// A runner spawns itself for the test, whose threads take two locks in opposite orders.
#include "child.h"

#include <spawn.h>

extern char **environ;

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void take_both(int first) {
    pthread_mutex_lock(&locks[first]);  // cause
    pthread_mutex_lock(&locks[!first]); // cause
    pthread_mutex_unlock(&locks[!first]);
    pthread_mutex_unlock(&locks[first]);
}

static void forwards(void) {
    take_both(0);
}

static void backwards(void) {
#ifdef FIXED
    take_both(0);
#else
    take_both(1);
#endif
}

int main(int argc, char **argv) {
    if (argc > 1) {
        run_both(forwards, backwards);
        return 0;
    }
    pid_t child;
    assert(posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "test", NULL}, environ) ==
           0);
    return status_of(child) != 0;
}
