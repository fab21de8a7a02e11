// flags: -D_GNU_SOURCE
// Correct. glibc 2.42's pthread_gettid_np agrees with gettid.
#include <assert.h>
#include <pthread.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 42)
pid_t pthread_gettid_np(pthread_t thread);
#endif

static pthread_t main_thread;

static void *work(void *unused) {
    assert(pthread_gettid_np(pthread_self()) == gettid());
    assert(pthread_gettid_np(main_thread) == getpid() && gettid() != getpid());
    return unused;
}

int main(void) {
    main_thread = pthread_self();
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    return pthread_join(worker, NULL);
}
