// expect: data-race
// seeds: 50
// A table's only initialisation is calloc's, and its address is published with no order.
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifdef FIXED
#define ORDER memory_order_seq_cst
#else
#define ORDER memory_order_relaxed
#endif

static int *_Atomic table;

static void publish(void) {
    atomic_store_explicit(&table, calloc(1000, sizeof(int)), ORDER); // cause
}

static void look_up(void) {
    const int *seen = atomic_load_explicit(&table, ORDER);
    assert(!seen || seen[700] == 0); // cause
}

int main(void) {
    run_both(publish, look_up);
    free(table);
}
