/* Counts the work that is ready, for workers that poll before they sleep. While none sleeps,
 * neither side takes a lock or enters the kernel. Any thread may ring or wait. */
#ifndef RUNTIME_ENGINE_DOORBELL_H
#define RUNTIME_ENGINE_DOORBELL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct rt_doorbell {
    atomic_uint rings;    /* that no worker has answered */
    atomic_uint sleepers; /* those that are asleep, or about to be */
    pthread_mutex_t lock; /* held from a worker's last look at `rings` until it sleeps */
    pthread_cond_t rung;
};

struct rt_doorbell *rt_doorbell_create(void);
void rt_doorbell_destroy(struct rt_doorbell *bell);

/* Each ring lets one wait return. */
void rt_doorbell_ring(struct rt_doorbell *bell);
void rt_doorbell_wait(struct rt_doorbell *bell);

/* announce.c: each side counts itself, and then looks for the other. At least one must see it. */
bool rt_ring_finds_sleeper(struct rt_doorbell *bell);
bool rt_sleeper_finds_ring(struct rt_doorbell *bell);

#endif
