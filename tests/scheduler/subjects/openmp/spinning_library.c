/* A library that is not built for racebench, whose team meets at a barrier of its own. */
#include <stdatomic.h>

int spin_together(void);

int spin_together(void) {
    atomic_int arrived = 0;
#pragma omp parallel num_threads(3)
    for (arrived++; arrived < 3;)
        continue;
    return arrived;
}
