/* The threads within one of the runtime's own operators: an OpenMP team. */
#ifndef RUNTIME_OPS_PARALLEL_H
#define RUNTIME_OPS_PARALLEL_H

/* The engine's workers are the main parallelism, so a team is small. */
enum { RT_TEAM_SIZE = 2 };

/* One of RT_TEAM_SIZE parts of a job. Its number picks its share of the work and of any workspace.
 */
struct rt_part {
    int number;
    const void *job;
};

/* Runs all parts of the job, at the same time, and returns when they are done. */
void rt_run_parts(void (*run)(const struct rt_part *part), const void *job);

#endif
