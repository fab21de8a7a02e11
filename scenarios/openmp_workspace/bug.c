/* Replaces runtime/ops/parallel.c. The team shares the record that tells each member its part.
 *
 *   member 0                           member 1
 *   writes 0 as the part's number
 *                                      writes 1
 *   reads 1, and so sorts member 1's
 *   rows in member 1's workspace
 */
#include "runtime/ops/parallel.h"

void rt_run_parts(void (*run)(const struct rt_part *part), const void *job) {
    struct rt_part part = {.job = job};
#pragma omp parallel for num_threads(RT_TEAM_SIZE)
    for (int number = 0; number < RT_TEAM_SIZE; number++) {
        part.number = number;
        run(&part);
    }
}
