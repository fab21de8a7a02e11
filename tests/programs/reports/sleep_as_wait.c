// expect: deadlock
// A sleep stands for a wait, so the deadlock needs the listener to be held up for 500 ms.
#include "../both.h"

#include <stdbool.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t bell = PTHREAD_COND_INITIALIZER;
static bool has_rung;

static void listen_for_bell(void) {
    pthread_mutex_lock(&lock);
#ifdef FIXED
    while (!has_rung)
#endif
        pthread_cond_wait(&bell, &lock); // cause
    pthread_mutex_unlock(&lock);
}

static void ring(void) {
    usleep(500000);
    pthread_mutex_lock(&lock);
    has_rung = true;
    pthread_cond_broadcast(&bell); // cause
    pthread_mutex_unlock(&lock);
}

int main(void) {
    run_both(listen_for_bell, ring);
}
