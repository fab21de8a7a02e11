// Correct: each of a million atomics is touched once, after many threads have come and gone.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { COUNT = 1000000, POOL = 80, ROUNDS = 4 };

static void *idle(void *unused) {
    return unused;
}

static void *mark_every_other(void *first) {
    atomic_long *marks = first;
    for (long i = 0; i < COUNT; i += 2)
        marks[i]++;
    return NULL;
}

int main(void) {
    pthread_t helper, pool[POOL];
    for (int i = 0; i < POOL; i++)
        pthread_create(&pool[i], NULL, idle, NULL);
    for (int i = 0; i < POOL; i++)
        pthread_join(pool[i], NULL);
    for (int round = 0; round < ROUNDS; round++) {
        atomic_long *marks = calloc(COUNT, sizeof *marks);
        pthread_create(&helper, NULL, mark_every_other, marks + 1);
        mark_every_other(marks);
        pthread_join(helper, NULL);
        free(marks);
    }
    return 0;
}
