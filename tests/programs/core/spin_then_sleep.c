// expect: deadlock
// A worker spins 10,000 times and then sleeps without looking again. The bug needs the whole spin
// to pass while the other thread could have run.
#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
static atomic_int has_work;

static void *worker(void *unused) {
    for (int i = 0; i < 10000; i++)
        if (has_work) // cause
            return unused;
    pthread_mutex_lock(&lock);
#ifdef FIXED
    while (!has_work)
#endif
        pthread_cond_wait(&posted, &lock); // cause
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_mutex_lock(&lock);
    has_work = 1;                 // cause
    pthread_cond_signal(&posted); // cause
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    return 0;
}
