#include "runtime/ops/parallel.h"

void rt_run_parts(void (*run)(const struct rt_part *part), const void *job) {
    struct rt_part part = {.job = job};
#pragma omp parallel for num_threads(RT_TEAM_SIZE) firstprivate(part)
    for (int number = 0; number < RT_TEAM_SIZE; number++) {
        part.number = number;
        run(&part);
    }
}
