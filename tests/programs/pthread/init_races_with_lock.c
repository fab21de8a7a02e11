// expect: data-race
// seeds: 50
// Nothing orders a mutex's initialisation before another thread's lock; the lock itself cannot.
#include "../both.h"

#include <stdatomic.h>

#ifdef FIXED
#define ORDER memory_order_seq_cst
#else
#define ORDER memory_order_relaxed
#endif

static pthread_mutex_t mutex;
static atomic_int is_ready;

static void pass_through(void) {
    pthread_mutex_lock(&mutex); // cause
    pthread_mutex_unlock(&mutex);
}

static void prepare(void) {
    pthread_mutex_init(&mutex, NULL); // cause
    pass_through();
    atomic_store_explicit(&is_ready, 1, ORDER);
}

static void use(void) {
    while (!atomic_load_explicit(&is_ready, ORDER))
        continue;
    pass_through();
}

int main(void) {
    run_both(prepare, use);
}
