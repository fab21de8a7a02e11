/* A freed counter's block becomes another counter, whose loads must not see the first one's past.
 * Nothing but the allocator orders the two lives. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_int is_freed;

static void *use_and_free(void *counter) {
    atomic_fetch_add_explicit((atomic_int *)counter, 1, memory_order_relaxed);
    atomic_fetch_sub_explicit((atomic_int *)counter, 1, memory_order_relaxed);
    free(counter);
    atomic_store_explicit(&is_freed, 1, memory_order_relaxed);
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, use_and_free, calloc(1, sizeof(atomic_int)));
    while (!atomic_load_explicit(&is_freed, memory_order_relaxed))
        continue;
    atomic_int *counter = calloc(1, sizeof *counter);
    assert(atomic_load_explicit(counter, memory_order_relaxed) == 0);
    free(counter);
    return pthread_join(thread, NULL);
}
