/* Hazard pointers (Michael, 2004) over one shared value. A writer and two readers. */
#include "threads.h"

#include <stdbool.h>
#include <stdlib.h>

enum { READERS = 2, ROUNDS = 2 };

static int *_Atomic current;
static int *_Atomic hazards[READERS];

static int *protect(int *_Atomic *hazard) {
    for (int *value = atomic_load_explicit(&current, memory_order_relaxed);;) {
        atomic_store_explicit(hazard, value, memory_order_release);
        atomic_thread_fence(memory_order_seq_cst);
        int *again = atomic_load_explicit(&current, memory_order_acquire);
        if (again == value)
            return value;
        value = again;
    }
}

static void *read_values(void *index) {
    int *_Atomic *hazard = &hazards[(size_t)index];
    for (int i = 0; i < ROUNDS; i++)
        assert(*protect(hazard) > 0);
    atomic_store_explicit(hazard, NULL, memory_order_release);
    return NULL;
}

static bool is_protected(const int *value) {
    for (size_t i = 0; i < READERS; i++)
        if (atomic_load_explicit(&hazards[i], memory_order_acquire) == value)
            return true;
    return false;
}

static int *new_value(int number) {
    int *value = malloc(sizeof *value);
    *value = number;
    return value;
}

static void *replace_values(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        int *old = atomic_exchange_explicit(&current, new_value(i + 2), memory_order_release);
        atomic_thread_fence(memory_order_seq_cst);
        while (is_protected(old))
            continue;
        free(old);
    }
    return unused;
}

int main(void) {
    current = new_value(1);
    RUN_THREADS(read_values, read_values, replace_values);
    free(current);
    return 0;
}
