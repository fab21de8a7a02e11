/* A work-stealing deque after Chase and Lev, with the orders of Le et al. (PPoPP 2013). It grows,
 * and its ring is small enough to wrap round. An owner and two thieves. */
#include "threads.h"

enum { TASKS = 4, STEALS = 2 };

struct task {
    int runs;
};

struct ring {
    long size;
    struct task *_Atomic slots[TASKS];
};

static struct task tasks[TASKS];
static struct ring rings[2];
static struct ring *_Atomic ring;
static atomic_long top, bottom;

static struct task *slot_of(struct ring *from, long index) {
    return atomic_load_explicit(&from->slots[index % from->size], memory_order_relaxed);
}

static void put(struct ring *into, long index, struct task *task) {
    atomic_store_explicit(&into->slots[index % into->size], task, memory_order_relaxed);
}

static struct ring *grow(struct ring *old, long first, long end) {
    struct ring *larger = old + 1;
    larger->size = 2 * old->size;
    for (long i = first; i < end; i++)
        put(larger, i, slot_of(old, i));
    atomic_store_explicit(&ring, larger, memory_order_release);
    return larger;
}

static void push(struct task *task) {
    long end = atomic_load_explicit(&bottom, memory_order_relaxed);
    /* Harmless with relaxed: a thief would have to read a later store, which RC11 forbids. */
    long first = atomic_load_explicit(&top, memory_order_acquire);
    struct ring *current = atomic_load_explicit(&ring, memory_order_relaxed);
    if (end - first == current->size)
        current = grow(current, first, end);
    put(current, end, task);
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&bottom, end + 1, memory_order_relaxed);
}

static struct task *take(void) {
    long last = atomic_load_explicit(&bottom, memory_order_relaxed) - 1;
    atomic_store_explicit(&bottom, last, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    long first = atomic_load_explicit(&top, memory_order_relaxed), seen = first;
    struct task *task =
        first <= last ? slot_of(atomic_load_explicit(&ring, memory_order_relaxed), last) : NULL;
    /* Harmless with acq_rel: the two fences order all that matters. */
    if (first == last && !atomic_compare_exchange_strong_explicit(
                             &top, &seen, first + 1, memory_order_seq_cst, memory_order_relaxed))
        task = NULL;
    if (first >= last)
        atomic_store_explicit(&bottom, last + 1, memory_order_relaxed);
    return task;
}

static struct task *steal(void) {
    /* Harmless with relaxed: the fence acquires. */
    long first = atomic_load_explicit(&top, memory_order_acquire);
    atomic_thread_fence(memory_order_seq_cst);
    if (first >= atomic_load_explicit(&bottom, memory_order_acquire))
        return NULL;
    struct task *task = slot_of(atomic_load_explicit(&ring, memory_order_acquire), first);
    /* Harmless with acq_rel, as in take. */
    if (!atomic_compare_exchange_strong_explicit(&top, &first, first + 1, memory_order_seq_cst,
                                                 memory_order_relaxed))
        return NULL;
    assert(task);
    return task;
}

static void *own(void *unused) {
    for (int i = 0; i < TASKS; i++) {
        tasks[i].runs = 0;
        push(&tasks[i]);
    }
    for (struct task *task; (task = take());)
        task->runs++;
    return unused;
}

static void *thieve(void *unused) {
    for (int i = 0; i < STEALS; i++) {
        struct task *task = steal();
        if (task)
            task->runs++;
    }
    return unused;
}

int main(void) {
    rings[0].size = TASKS / 2;
    ring = rings;
    RUN_THREADS(own, thieve, thieve);
    for (int i = 0; i < TASKS; i++)
        assert(tasks[i].runs == 1);
    return 0;
}
