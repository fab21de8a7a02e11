// expect: deadlock
// A reader takes its lock twice. That is safe with glibc's default kind, but under the kind that
// prefers writers, one that arrives in between keeps it out.
#define _GNU_SOURCE
#include <pthread.h>

#ifdef FIXED
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
#else
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
#endif

static void *update(void *unused) {
    pthread_rwlock_wrlock(&lock); // cause
    pthread_rwlock_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t writer;
    pthread_create(&writer, NULL, update, NULL);
    pthread_rwlock_rdlock(&lock); // cause
    pthread_rwlock_rdlock(&lock); // cause
    pthread_rwlock_unlock(&lock);
    pthread_rwlock_unlock(&lock);
    return pthread_join(writer, NULL);
}
