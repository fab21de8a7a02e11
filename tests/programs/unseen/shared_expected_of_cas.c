// expect: data-race
// A failed compare-and-swap writes *expected, which two threads share here.
#define _GNU_SOURCE
#include "../both.h"

#include <stdatomic.h>

static atomic_int word = 5;
static int expected;

static void swap(void) {
    atomic_compare_exchange_strong(&word, &expected, 1); // cause
}

int main(void) {
    run_racing(swap, swap);
}
