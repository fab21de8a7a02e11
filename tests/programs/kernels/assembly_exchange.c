// expect: data-race
// needs: assembly
// An xchg publishes a value, as in liburcu. A ticket lock counts with locked instructions, and
// waits by volatile reads. A spinlock does so too, and is released by a volatile write.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <sched.h>

static int value, full, total;
static unsigned next_ticket;
static volatile unsigned serving;

static int swap(int *at, int next) {
    __asm__ volatile("xchgl %0, %1" : "+r"(next), "+m"(*at) : : "memory");
    return next;
}

static void add_under_lock(void) {
    unsigned ticket = 1;
    __asm__ volatile("lock; xaddl %0, (%1)" : "+r"(ticket) : "r"(&next_ticket) : "memory");
#ifdef FIXED
    while (serving != ticket)
        sched_yield();
#endif
    total++; // cause
    __asm__ volatile("lock incl %0" : "+m"(serving) : : "memory");
}

static void add_under_spinlock(void) {
    static int taken;
    while (swap(&taken, 1))
        while (*(volatile int *)&taken)
            continue;
    total++;
    __asm__ volatile("" : : : "memory");
    *(volatile int *)&taken = 0;
}

static void produce(void) {
    value = 7;
    swap(&full, 1);
}

static void consume(void) {
    while (!swap(&full, 0))
        sched_yield();
    assert(value == 7);
}

int main(void) {
    run_both(produce, consume);
    run_both(add_under_spinlock, add_under_spinlock);
    run_both(add_under_lock, add_under_lock);
}
