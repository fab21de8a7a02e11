/* For programs whose faults are to meet coarse records. */
#ifndef TESTS_SCHEDULER_SUBJECTS_COARSE_H
#define TESTS_SCHEDULER_SUBJECTS_COARSE_H

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

void AnnotateBenignRace(const char *file, int line, const volatile void *address, const char *why);

/* Makes a schedule long. */
static __attribute__((noinline)) void work(void) {
    volatile long *table = calloc(64, sizeof *table);
    for (int i = 0; i < 30000; i++)
        table[i % 64] += i;
    free((void *)table);
}

static atomic_int stage;

/* Orders nothing. */
static inline void go_to_stage(int next) {
    while (atomic_load_explicit(&stage, memory_order_relaxed) != next - 1)
        continue;
    atomic_store_explicit(&stage, next, memory_order_relaxed);
}

struct fault {
    const char *name;
    void (*function)(void);
};

#define FAULT(function)                                                                            \
    { #function, function }

/* Works, and then has the fault that is named, or the first. */
static inline void have_fault(const struct fault *faults, const char *name) {
    while (name && strcmp(name, faults->name) != 0)
        faults++;
    work();
    faults->function();
}

#endif
