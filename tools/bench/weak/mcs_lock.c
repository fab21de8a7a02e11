/* The queue lock of Mellor-Crummey and Scott (1991). Three threads count under it. */
#include "threads.h"

#include <stdbool.h>

enum { ROUNDS = 2 };

struct waiter {
    struct waiter *_Atomic next;
    atomic_bool waits;
};

static struct waiter *_Atomic tail;
static int count;

static void lock(struct waiter *self) {
    *self = (struct waiter){NULL, true};
    struct waiter *before = atomic_exchange_explicit(&tail, self, memory_order_acq_rel);
    if (!before)
        return;
    atomic_store_explicit(&before->next, self, memory_order_release);
    while (atomic_load_explicit(&self->waits, memory_order_acquire))
        continue;
}

static void unlock(struct waiter *self) {
    struct waiter *next = self;
    if (atomic_compare_exchange_strong_explicit(&tail, &next, NULL, memory_order_release,
                                                memory_order_relaxed))
        return;
    while (!(next = atomic_load_explicit(&self->next, memory_order_acquire)))
        continue;
    atomic_store_explicit(&next->waits, false, memory_order_release);
}

static void *add(void *index) {
    static struct waiter waiters[3];
    for (int i = 0; i < ROUNDS; i++) {
        lock(&waiters[(size_t)index]);
        count++;
        unlock(&waiters[(size_t)index]);
    }
    return NULL;
}

int main(void) {
    RUN_THREADS(add, add, add);
    assert(count == 3 * ROUNDS);
    return 0;
}
