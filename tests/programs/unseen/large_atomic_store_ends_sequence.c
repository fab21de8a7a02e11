// expect: data-race
// flags: -latomic -Wno-atomic-alignment
// seeds: 50
// Another thread's store ends a release sequence, whatever the object's size.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>

struct large {
    long words[4];
};

static _Atomic struct large stage;
static int data;

static long peek(memory_order order) {
    struct large seen = atomic_load_explicit(&stage, order);
    return seen.words[0];
}

static void publish(void) {
    data = 1; // cause
    atomic_store_explicit(&stage, (struct large){{1}}, memory_order_release);
}

static void pass_on(void) {
#ifdef FIXED
    memory_order in = memory_order_acquire, out = memory_order_release;
#else
    memory_order in = memory_order_relaxed, out = memory_order_relaxed;
#endif
    while (peek(in) != 1)
        continue;
    atomic_store_explicit(&stage, (struct large){{2}}, out);
}

static void consume(void) {
    while (peek(memory_order_relaxed) != 2)
        continue;
    peek(memory_order_acquire);
    assert(data == 1); // cause
}

int main(void) {
    pthread_t first = start(publish);
    run_both(pass_on, consume);
    pthread_join(first, NULL);
}
