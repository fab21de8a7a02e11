// expect: deadlock
// options: --faults alloc
// A producer whose new throws never tells the consumer that it has finished.
#include "../both.h"

#include <new>
#include <semaphore.h>

static sem_t finished;
static int *volatile result;

static void produce() {
    try {
        result = new int(42); // cause
        sem_post(&finished);
    } catch (const std::bad_alloc &) {
#ifdef FIXED
        sem_post(&finished);
#endif
    }
}

static void consume() {
    sem_wait(&finished); // cause
    delete result;
}

int main() {
    sem_init(&finished, 0, 0);
    run_both(produce, consume);
}
