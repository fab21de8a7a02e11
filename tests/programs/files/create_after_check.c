// expect: assertion
// options: --private --scheduler exhaustive
// Two threads see that a claim is missing, and both make it. They share nothing but the path.
#include "../both.h"

#include <assert.h>
#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

#ifdef FIXED
enum { CREATE = O_CREAT | O_EXCL };
#else
enum { CREATE = O_CREAT };
#endif

static bool won[2];

static bool claim(void) {
    return access("claim", F_OK) != 0 && open("claim", O_WRONLY | CREATE, 0600) >= 0; // cause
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
