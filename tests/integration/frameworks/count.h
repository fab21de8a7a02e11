/* What each framework's cases test: two increments, of which the first kind can lose one. */
#ifndef TESTS_INTEGRATION_FRAMEWORKS_COUNT_H
#define TESTS_INTEGRATION_FRAMEWORKS_COUNT_H

#include <pthread.h>
#include <stddef.h>

static inline void *load_then_store(void *count) {
    __atomic_store_n((int *)count, __atomic_load_n((int *)count, __ATOMIC_SEQ_CST) + 1,
                     __ATOMIC_SEQ_CST);
    return NULL;
}

static inline void *fetch_add(void *count) {
    __atomic_fetch_add((int *)count, 1, __ATOMIC_SEQ_CST);
    return NULL;
}

static inline int count_twice(void *(*increment)(void *)) {
    int count = 0;
    pthread_t other;
    pthread_create(&other, NULL, increment, &count);
    increment(&count);
    pthread_join(other, NULL);
    return count;
}

#endif
