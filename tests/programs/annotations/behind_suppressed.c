// expect: data-race
// suppress: race:count_call
// seeds: 10
// One suppressed line races on 10,000 elements. The race on `result` must still be reported.
#define _GNU_SOURCE
#include "../both.h"

enum { KINDS = 10000 };

static volatile long histogram[KINDS];
static volatile int result;

__attribute__((noinline)) static void count_call(int kind) {
    histogram[kind]++;
}

static void count(void) {
    for (int kind = 0; kind < KINDS; kind++)
        count_call(kind);
}

static void finish(void) {
    result = 1; // cause
}

int main(void) {
    run_both(count, count);
    run_racing(finish, finish);
}
