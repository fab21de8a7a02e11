// expect: assertion
// options: --private --scheduler exhaustive
// Two threads fail to read a claim through stdio, and both make it. They share nothing but the
// path.
#include "../both.h"

#include <assert.h>
#include <stdbool.h>
#include <stdio.h>

#ifdef FIXED
#define CREATE "wx"
#else
#define CREATE "w"
#endif

static bool won[2];

static bool claim(void) {
    return !fopen("claim", "r") && fopen("claim", CREATE); // cause
}

static void claim_first(void) {
    won[0] = claim();
}

static void claim_second(void) {
    won[1] = claim();
}

int main(void) {
    run_both(claim_first, claim_second);
    assert(won[0] != won[1]);
}
