#include "runtime/engine/doorbell.h"

#include "runtime/base/error.h"

#include <stdlib.h>

/* About as long as a sleep and its wake-up take together. */
enum { POLLS = 256 };

struct rt_doorbell *rt_doorbell_create(void) {
    struct rt_doorbell *bell = rt_allocate(1, sizeof *bell);
    pthread_mutex_init(&bell->lock, NULL);
    pthread_cond_init(&bell->rung, NULL);
    return bell;
}

void rt_doorbell_destroy(struct rt_doorbell *bell) {
    pthread_cond_destroy(&bell->rung);
    pthread_mutex_destroy(&bell->lock);
    free(bell);
}

void rt_doorbell_ring(struct rt_doorbell *bell) {
    if (!rt_ring_finds_sleeper(bell))
        return;
    pthread_mutex_lock(&bell->lock);
    pthread_cond_signal(&bell->rung);
    pthread_mutex_unlock(&bell->lock);
}

static bool poll_for_ring(struct rt_doorbell *bell) {
    for (unsigned polls = 0; polls < POLLS; polls++) {
        unsigned rings = atomic_load_explicit(&bell->rings, memory_order_relaxed);
        if (rings > 0 && atomic_compare_exchange_strong(&bell->rings, &rings, rings - 1))
            return true;
        __builtin_ia32_pause();
    }
    return false;
}

void rt_doorbell_wait(struct rt_doorbell *bell) {
    while (!poll_for_ring(bell)) {
        pthread_mutex_lock(&bell->lock);
        if (!rt_sleeper_finds_ring(bell))
            pthread_cond_wait(&bell->rung, &bell->lock);
        atomic_fetch_sub_explicit(&bell->sleepers, 1, memory_order_relaxed);
        pthread_mutex_unlock(&bell->lock);
    }
}
