/* The process that holds the snapshot. It forks the processes that run schedules, and watches them.
 */
#ifndef RB_WORKER_SUPERVISOR_H
#define RB_WORKER_SUPERVISOR_H

#include "scheduler/base/base.h"

/* Returns once for each schedule, with that schedule in hand and memory as it was at the call. */
void rb_supervise(void);

#endif
