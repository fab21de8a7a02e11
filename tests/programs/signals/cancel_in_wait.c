// expect: deadlock
// A thread that is cancelled in a condition wait takes the mutex again first, and dies holding it.
#include "../both.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
static int count;

static void clean_up(void *unused) {
#ifdef FIXED
    pthread_mutex_unlock(&lock);
#endif
}

static void take(void) {
    pthread_mutex_lock(&lock);
    pthread_cleanup_push(clean_up, NULL);
    while (count == 0)
        pthread_cond_wait(&posted, &lock); // cause
    count--;
    pthread_cleanup_pop(0);
    pthread_mutex_unlock(&lock);
}

static void post(void) {
    pthread_mutex_lock(&lock);
    count++;
    pthread_cond_signal(&posted);
    pthread_mutex_unlock(&lock);
}

int main(void) {
    pthread_t thread = start(take);
    post();
    pthread_cancel(thread); // cause
    pthread_join(thread, NULL);
    post();
}
