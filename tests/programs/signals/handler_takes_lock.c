// expect: deadlock
// allow: misuse
// The handler of SIGTERM writes to the log, and may interrupt the thread that holds the log's lock.
#include "../both.h"
#include "handle.h"

#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static int lines;
static atomic_bool is_stopping;

static void log_line(void) {
    pthread_mutex_lock(&log_lock); // cause
    lines++;
    pthread_mutex_unlock(&log_lock);
}

static void stop(int number) {
#ifndef FIXED
    log_line(); // cause
#endif
    is_stopping = 1;
}

static void supervise(void) {
    mask(SIG_BLOCK, SIGTERM);
    kill(getpid(), SIGTERM); // cause
}

static void serve(void) {
    for (int request = 0; request < 20 && !is_stopping; request++)
        log_line();
}

int main(void) {
    handle(SIGTERM, stop, 0);
    run_both(supervise, serve);
}
