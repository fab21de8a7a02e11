// expect: assertion
// One waiter and one signal: only a spurious wake-up can break the missing loop.
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int ready;

static void *announce(void *unused) {
    pthread_mutex_lock(&lock);
    ready = 1; // cause
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, announce, NULL);
    pthread_mutex_lock(&lock);
#ifdef FIXED
    while (!ready)
#else
    if (!ready) // cause
#endif
        pthread_cond_wait(&changed, &lock); // cause
    assert(ready);                          // cause
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    return 0;
}
