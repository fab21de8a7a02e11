/* A litmus test: a few threads of a few atomic operations each. */
#ifndef RB_TESTS_LITMUS_H
#define RB_TESTS_LITMUS_H

#include <stdint.h>

enum { LITMUS_THREADS = 4, LITMUS_OBJECTS = 3, LITMUS_STEPS = 10 };

enum litmus_action { LOAD, STORE, EXCHANGE, SWAP_IF_EQUAL, FENCE };

/* Objects start as 0, and step `i` stores `i + 1`, so a value names the store that it came from. */
struct litmus_step {
    uint8_t thread, action, object;
    uint8_t order, failure_order; /* __ATOMIC_ constants */
    uint8_t expected;
};

/* Each thread's steps are together, and in its order. */
struct litmus {
    uint8_t thread_count, step_count;
    struct litmus_step steps[LITMUS_STEPS];
};

/* An outcome has four bits for what each step read, and then for each object's last value. */
static inline uint64_t litmus_read(int step, int value) {
    return (uint64_t)value << 4 * step;
}

static inline uint64_t litmus_final(int object, int value) {
    return litmus_read(LITMUS_STEPS + object, value);
}

struct litmus_result {
    uint64_t test, outcome;
};

#endif
