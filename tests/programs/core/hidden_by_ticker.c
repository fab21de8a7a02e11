// expect: deadlock livelock
// A thread that ticks for ever must hide neither a cycle of locks nor a poll that cannot end.
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static atomic_int finished;

static void *tick(void *unused) {
    for (;;)
        sleep(1);
}

static void *work(void *first) {
#ifdef FIXED
    first = &locks[0];
#endif
    pthread_mutex_t *second = first == &locks[0] ? &locks[1] : &locks[0];
    pthread_mutex_lock(first);  // cause
    pthread_mutex_lock(second); // cause
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
#ifdef FIXED
    finished++;
#else
    finished = finished + 1; // cause
#endif
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, tick, NULL);
    pthread_create(&thread, NULL, work, &locks[0]);
    pthread_create(&thread, NULL, work, &locks[1]);
    while (finished < 2)
        usleep(1000);
    return 0;
}
