// expect: assertion
// The race is declared benign, and so not reported. The update that it loses must still show.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <stdio.h>

void WTFAnnotateBenignRaceSized(const char *file, int line, const volatile void *address,
                                size_t size, const char *why);

static volatile int count;

static void add(void) {
    count = count + 1; // cause
}

int main(void) {
    WTFAnnotateBenignRaceSized(__FILE__, __LINE__, &count, sizeof count, "a statistic");
    run_racing(add, add);
    assert(count == 2);
}
