// expect: data-race
// A spin on a volatile flag has no point in it, and must end all the same.
#include <pthread.h>

#ifdef FIXED
static _Atomic int ready;
#else
static volatile int ready;
#endif

static void *announce(void *unused) {
    ready = 1; // cause
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, announce, NULL);
    while (!ready) { // cause
    }
    pthread_join(thread, NULL);
    return 0;
}
