// expect: assertion
// One loop rewrites a thousand records, half by half. Another thread looks at just one of them.
#include "noise.h"

#include <assert.h>

static struct { atomic_int low, high; } records[NOISE];

static void *rewrite(void *unused) {
    for (int i = 0; i < NOISE; i++) {
        records[i].low = 1;
        records[i].high = 1;
    }
    return unused;
}

static void *inspect(void *unused) {
    private_noise();
    int low = records[NOISE * 5 / 8].low;
    assert(records[NOISE * 5 / 8].high >= low);
    return unused;
}

int main(void) {
    run_threads(rewrite, 1, inspect);
    return 0;
}
