// expect: assertion
// Two plain increments. They are no points until they have raced, so a search must start again.
#include <assert.h>
#include <pthread.h>

#ifdef FIXED
static _Atomic int count;
#else
static volatile int count;
#endif

static void *increment(void *unused) {
    count++;
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, increment, NULL);
    increment(NULL);
    pthread_join(thread, NULL);
    assert(count == 2);
    return 0;
}
