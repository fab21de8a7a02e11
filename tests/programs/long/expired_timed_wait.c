// seeds: 100
// Polling with a deadline that has passed is a busy wait, so the sleeper's time passes at once.
#include "../both.h"

#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int done;

static void finish_later(void) {
    usleep(300000);
    pthread_mutex_lock(&lock);
    done = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
}

/* The deadline is meant as a duration, and so lies in 1970. */
__attribute__((noinline)) static void wait_for_seconds(long seconds) {
    pthread_cond_timedwait(&changed, &lock, &(struct timespec){.tv_sec = seconds});
}

static void await(void) {
    pthread_mutex_lock(&lock);
    while (!done)
        wait_for_seconds(2);
    pthread_mutex_unlock(&lock);
}

int main(void) {
    run_both(finish_later, await);
}
