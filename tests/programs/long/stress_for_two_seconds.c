// seeds: 100
// The usual stress test: start workers, sleep, and tell them to stop.
#include "../both.h"

#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int stop;
static long operations;

static void work(void) {
    while (!stop) {
        pthread_mutex_lock(&lock);
        operations++;
        pthread_mutex_unlock(&lock);
    }
}

int main(void) {
    pthread_t first = start(work), second = start(work);
    sleep(2);
    stop = 1;
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}
