// expect: assertion
// Eight threads run one routine, and two of them lose an update between long stretches of noise.
#include "noise.h"

#include <assert.h>

static atomic_int total;

static void *work(void *unused) {
    shared_noise();
    private_noise();
    total = total + 1;
    locked_noise();
    return unused;
}

int main(void) {
    run_threads(work, 7, work);
    assert(total == 8);
    return 0;
}
