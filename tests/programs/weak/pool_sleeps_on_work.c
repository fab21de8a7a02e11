// expect: deadlock
// A worker says that it will sleep and then looks for work; main adds work and then looks for a
// sleeper. Without seq_cst each can miss the other, and nobody wakes the worker.
#include <pthread.h>
#include <stdatomic.h>

#ifdef FIXED
#define ORDER memory_order_seq_cst
#else
#define ORDER memory_order_relaxed
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static atomic_int tasks, drowsy;

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    atomic_store_explicit(&drowsy, 1, ORDER);        // cause
    while (atomic_load_explicit(&tasks, ORDER) == 0) // cause
        pthread_cond_wait(&woken, &lock);
    atomic_store_explicit(&drowsy, 0, ORDER);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    atomic_store_explicit(&tasks, 1, ORDER);    // cause
    if (atomic_load_explicit(&drowsy, ORDER)) { // cause
        pthread_mutex_lock(&lock);
        pthread_cond_signal(&woken);
        pthread_mutex_unlock(&lock);
    }
    return pthread_join(worker, NULL);
}
