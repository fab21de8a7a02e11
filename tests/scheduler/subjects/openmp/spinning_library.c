/* A library that is not built for racebench, whose team meets at barriers of its own. */
#include <stdatomic.h>

int spin_together(void);

/* Each loop has to be proved by itself, since they lie apart. */
__attribute__((noinline, aligned(256))) static void meet_again(atomic_int *arrived) {
    for (++*arrived; *arrived < 6;)
        continue;
}

int spin_together(void) {
    atomic_int arrived = 0;
#pragma omp parallel num_threads(3)
    {
        for (arrived++; arrived < 3;)
            continue;
        meet_again(&arrived);
    }
    return arrived;
}
