// expect: data-race
// A relaxed read-modify-write carries on another thread's release. A relaxed store ends it.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static int payload;
static atomic_int stage;

static void *relay(void *unused) {
    while (atomic_load_explicit(&stage, memory_order_relaxed) != 1) {
    }
#ifdef FIXED
    atomic_fetch_add_explicit(&stage, 1, memory_order_relaxed);
#else
    atomic_store_explicit(&stage, 2, memory_order_relaxed);
#endif
    return unused;
}

static void *consume(void *unused) {
    while (atomic_load_explicit(&stage, memory_order_relaxed) != 2) {
    }
    if (atomic_load_explicit(&stage, memory_order_acquire) == 2)
        assert(payload == 42); // cause
    return unused;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, relay, NULL);
    pthread_create(&b, NULL, consume, NULL);
    payload = 42; // cause
    atomic_store_explicit(&stage, 1, memory_order_release);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
