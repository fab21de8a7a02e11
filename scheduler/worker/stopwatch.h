/* How long a schedule has run, as the supervisor sees it from outside. */
#ifndef RB_WORKER_STOPWATCH_H
#define RB_WORKER_STOPWATCH_H

#include "scheduler/base/base.h"

#include <sys/types.h>

/* All zeros has just been started. Times are in nanoseconds. */
struct rb_stopwatch {
    uint64_t counted;  /* towards the timeout */
    uint64_t blocked;  /* of that */
    pid_t process;     /* that had the turn at the last look, */
    uint64_t cpu_time; /* and what it had used */
};

/* `elapsed` real time has passed for the schedule whose first process is `first`. */
void rb_stopwatch_advance(struct rb_stopwatch *stopwatch, pid_t first, uint64_t elapsed);

#endif
