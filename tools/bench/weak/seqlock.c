/* A sequence lock, with the fences of Boehm (MSPC 2012). Two writers and a reader. */
#include "threads.h"

enum { WRITES = 2 };

static atomic_uint sequence;
static atomic_int left, right;

static void *write_pairs(void *unused) {
    for (int i = 0; i < WRITES; i++) {
        unsigned seen = 1;
        while (seen % 2 ||
               !atomic_compare_exchange_strong_explicit(&sequence, &seen, seen + 1,
                                                        memory_order_acquire, memory_order_relaxed))
            seen = atomic_load_explicit(&sequence, memory_order_relaxed);
        atomic_thread_fence(memory_order_release);
        int next = atomic_load_explicit(&left, memory_order_relaxed) + 1;
        atomic_store_explicit(&left, next, memory_order_relaxed);
        atomic_store_explicit(&right, next, memory_order_relaxed);
        atomic_store_explicit(&sequence, seen + 2, memory_order_release);
    }
    return unused;
}

static void *read_pairs(void *unused) {
    for (int i = 0; i < WRITES; i++) {
        unsigned before = atomic_load_explicit(&sequence, memory_order_acquire);
        int first = atomic_load_explicit(&left, memory_order_relaxed);
        int second = atomic_load_explicit(&right, memory_order_relaxed);
        atomic_thread_fence(memory_order_acquire);
        if (before % 2 == 0 && before == atomic_load_explicit(&sequence, memory_order_relaxed))
            assert(first == second);
    }
    return unused;
}

int main(void) {
    RUN_THREADS(write_pairs, write_pairs, read_pairs);
    assert(left == 2 * WRITES);
    return 0;
}
