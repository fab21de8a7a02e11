/* What the subjects of weak_orders.sh share. */
#ifndef RB_BENCH_WEAK_THREADS_H
#define RB_BENCH_WEAK_THREADS_H

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum { THREADS = 3 };

/* Each routine gets its index. */
static void run_threads(void *(*const routines[THREADS])(void *)) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, routines[i], (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
#define RUN_THREADS(...) run_threads((void *(*const[])(void *)){__VA_ARGS__})

#endif
