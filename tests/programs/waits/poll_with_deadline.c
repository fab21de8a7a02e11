// A poll that reads the clock gives the other thread a little longer than --max-stall to answer.
#include <racebench/racebench.h>

#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <time.h>

enum { STEPS = 500, CHORES = 20, READS = 10000 };

/* A poll that counts its rounds does not look like a spin, and an answer that only reads does. */
static enum { PLAIN, COUNTS, LOCKS, DOES_CHORES, ANSWER_READS, WAYS } way;
static volatile atomic_int steps, rounds, never;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void await_answer(void) {
    static volatile int chores[CHORES];
    for (long deadline = milliseconds() + 1200; steps < STEPS;) {
        if (way == LOCKS)
            pthread_mutex_lock(&lock);
        assert(milliseconds() < deadline);
        if (way == LOCKS)
            pthread_mutex_unlock(&lock);
        if (way == COUNTS)
            rounds++;
        for (int i = 0; way == DOES_CHORES && i < CHORES; i++)
            chores[i] = i;
    }
}

static void answer(void) {
    for (int i = 0; way == ANSWER_READS && i < READS && !never; i++)
        continue;
    for (int i = 0; i < STEPS; i++) {
        pthread_mutex_lock(&lock);
        steps++;
        pthread_mutex_unlock(&lock);
    }
}

int main(void) {
    way = rb_random(WAYS);
    run_both(answer, await_answer);
}
