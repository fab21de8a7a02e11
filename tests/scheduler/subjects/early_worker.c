/* A library whose constructor starts a worker, which calls back into the program. */
#include <pthread.h>

static pthread_t worker;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
static void (*job)(void);

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    while (!job)
        pthread_cond_wait(&posted, &lock);
    pthread_mutex_unlock(&lock);
    job();
    return unused;
}

static __attribute__((constructor)) void start(void) {
    pthread_create(&worker, NULL, work, NULL);
}

void post(void (*function)(void)) {
    pthread_mutex_lock(&lock);
    job = function;
    pthread_cond_signal(&posted);
    pthread_mutex_unlock(&lock);
}

void finish(void) {
    pthread_join(worker, NULL);
}
