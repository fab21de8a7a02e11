/* A data race between whose accesses much happens: a third thread runs, and writes a lot. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { ROUNDS = 40 };

static volatile int shared, tally, cells[ROUNDS];
static atomic_int stage;

/* Relaxed, so that it fixes the order of the threads and leaves the race. */
static void await(int wanted) {
    while (atomic_load_explicit(&stage, memory_order_relaxed) != wanted)
        sched_yield();
}

static __attribute__((noinline)) void fill_cells(void) {
    for (int i = 0; i < ROUNDS; i++)
        cells[i] = i;
    for (int i = 0; i < ROUNDS; i++)
        tally = i;
}

static void *bystander(void *unused) {
    await(1);
    fill_cells();
    atomic_store_explicit(&stage, 2, memory_order_relaxed);
    return unused;
}

static void *writer(void *unused) {
    for (int i = 0; i < ROUNDS; i++)
        shared = i;
    shared = 1;
    atomic_store_explicit(&stage, 1, memory_order_relaxed);
    return unused;
}

int main(void) {
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, writer, NULL);
    pthread_create(&threads[1], NULL, bystander, NULL);
    await(2);
    int seen = shared;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return seen - 1;
}
