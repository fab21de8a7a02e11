// expect: assertion
// A deque's owner takes from the bottom, and a thief from the top. With fences that are only
// acq_rel, each can miss the other's move, and both run one task.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#ifdef FIXED
#define FENCE memory_order_seq_cst
#else
#define FENCE memory_order_acq_rel
#endif

enum { TASKS = 2 };

static atomic_int top, bottom = TASKS, runs[TASKS];

static bool claim(int first) {
    return atomic_compare_exchange_strong(&top, &first, first + 1); // cause
}

static void take(void) {
    int last = atomic_load_explicit(&bottom, memory_order_relaxed) - 1;
    atomic_store_explicit(&bottom, last, memory_order_relaxed); // cause
    atomic_thread_fence(FENCE);
    int first = atomic_load_explicit(&top, memory_order_relaxed); // cause
    if (first < last || (first == last && claim(first)))
        runs[last]++;
    if (first >= last)
        atomic_store_explicit(&bottom, last + 1, memory_order_relaxed);
}

static void *steal(void *unused) {
    for (int i = 0; i < TASKS; i++) {
        int first = atomic_load_explicit(&top, memory_order_acquire);
        atomic_thread_fence(FENCE);
        if (first < atomic_load_explicit(&bottom, memory_order_acquire) && claim(first)) // cause
            runs[first]++;
    }
    return unused;
}

int main(void) {
    pthread_t thief;
    pthread_create(&thief, NULL, steal, NULL);
    take();
    pthread_join(thief, NULL);
    assert(runs[0] <= 1 && runs[1] == 1);
    return 0;
}
