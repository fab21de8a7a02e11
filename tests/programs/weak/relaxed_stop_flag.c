// expect:
// On every real machine a relaxed store comes to be seen: by a loop that polls it, and within a
// sleep.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int started, stop;

static void *work(void *unused) {
    atomic_store_explicit(&started, 1, memory_order_relaxed);
    while (!atomic_load_explicit(&stop, memory_order_relaxed))
        continue;
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    sleep(5);
    assert(atomic_load_explicit(&started, memory_order_relaxed));
    atomic_store_explicit(&stop, 1, memory_order_relaxed);
    return pthread_join(worker, NULL);
}
