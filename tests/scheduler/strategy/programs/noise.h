/* Atomics that have nothing to do with the bug of the program that calls them. */
#ifndef NOISE_H
#define NOISE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef NOISE
#define NOISE 1000
#endif

static inline void private_noise(void) {
    static _Thread_local atomic_uint work;
    for (int i = 0; i < NOISE; i++)
        work++;
}

static inline void shared_noise(void) {
    static atomic_uint statistic;
    for (int i = 0; i < NOISE; i++)
        statistic++;
}

/* Looks like a spin: it reloads a value that never changes. */
static inline void idle_noise(void) {
    static volatile atomic_uint setting;
    for (int i = 0; i < NOISE; i++)
        if (setting)
            return;
}

static inline void locked_noise(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static volatile unsigned statistic;
    for (int i = 0; i < NOISE / 2; i++) {
        pthread_mutex_lock(&lock);
        statistic++;
        pthread_mutex_unlock(&lock);
    }
}

/* Runs `copies` threads of `first` and one of `second`, and waits for them. */
static inline void run_threads(void *(*first)(void *), int copies, void *(*second)(void *)) {
    pthread_t threads[64];
    for (int i = 0; i <= copies; i++)
        pthread_create(&threads[i], NULL, i < copies ? first : second, NULL);
    for (int i = 0; i <= copies; i++)
        pthread_join(threads[i], NULL);
}

#endif
