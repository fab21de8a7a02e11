// flags: -latomic
// needs: vectors
// An atomic addition of floats releases, as any other does, and so does a maximum.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <unistd.h>

static int data, more;
static _Atomic float sum;
static int highest;

static void add(void) {
    data = 1;
#ifdef __clang__
    atomic_fetch_add(&sum, 1.0F);
    more = 1;
    __atomic_fetch_max(&highest, 1, __ATOMIC_RELEASE);
#else
    sum += 1.0F;
    more = 1;
    __atomic_store_n(&highest, 1, __ATOMIC_RELEASE);
#endif
}

static void await(void) {
    while (sum == 0)
        usleep(100);
    assert(data == 1);
    while (!__atomic_load_n(&highest, __ATOMIC_ACQUIRE))
        usleep(100);
    assert(more == 1);
}

int main(void) {
    run_both(add, await);
}
