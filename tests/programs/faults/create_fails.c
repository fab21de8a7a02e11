// expect: deadlock
// options: --faults thread
// A pool counts a worker although pthread_create may fail with EAGAIN, and then waits for it.
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int checked_in;

static void *check_in(void *unused) {
    pthread_detach(pthread_self());
    pthread_mutex_lock(&lock);
    checked_in++;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    int workers = 0;
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        int error = pthread_create(&thread, NULL, check_in, NULL); // cause
#ifdef FIXED
        workers += error == 0;
#else
        workers += error >= 0;
#endif
    }
    pthread_mutex_lock(&lock);
    while (checked_in < workers)
        pthread_cond_wait(&changed, &lock); // cause
    pthread_mutex_unlock(&lock);
}
