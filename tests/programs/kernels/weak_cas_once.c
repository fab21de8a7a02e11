// expect: assertion
// needs: vectors
// A weak compare-and-swap is tried once. It may fail with no rival, and then no kernel is
// installed.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

typedef int kernel(int);

static kernel *_Atomic chosen;

static int twice(int value) {
    return 2 * value;
}

static void *dispatch(void *unused) {
    if (!atomic_load(&chosen)) {
        kernel *none = NULL;
#ifdef FIXED
        atomic_compare_exchange_strong(&chosen, &none, twice);
#else
        atomic_compare_exchange_weak(&chosen, &none, twice); // cause
#endif
    }
    kernel *run = atomic_load(&chosen); // cause
    assert(run && run(2) == 4);         // cause
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, dispatch, NULL);
    dispatch(NULL);
    pthread_join(other, NULL);
    return 0;
}
