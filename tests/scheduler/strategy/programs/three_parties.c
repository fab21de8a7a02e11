// expect: assertion
// One thread must run inside a second's window and a third inside the first's, among idle copies.
#include "noise.h"

#include <assert.h>

static atomic_int outer, inner;

static void *open_outer(void *unused) {
    shared_noise();
    outer = 1;
    outer = 0;
    private_noise();
    return unused;
}

static void *open_inner(void *unused) {
    private_noise();
    if (outer) {
        inner = 1;
        inner = 0;
    }
    shared_noise();
    return unused;
}

static void *bystander(void *unused) {
    shared_noise();
    return unused;
}

static void *look(void *unused) {
    locked_noise();
    assert(!inner);
    return unused;
}

int main(void) {
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, open_outer, NULL);
    pthread_create(&threads[1], NULL, open_inner, NULL);
    run_threads(bystander, 4, look);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
