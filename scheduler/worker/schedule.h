/* The life of one schedule, from the snapshot to its replies. */
#ifndef RB_WORKER_SCHEDULE_H
#define RB_WORKER_SCHEDULE_H

#include "scheduler/base/base.h"

/* What comes before the snapshot runs calmly, as no schedule. */
void rb_prologue_begin(void);

/* Sets what no snapshot holds. Main has come back from one, and is not listed as runnable. */
void rb_schedule_resume(void);

/* The schedule was interrupted anywhere, so nothing is to be learned from it. */
void rb_schedule_distrust(void);

/* Reports a schedule whose process is gone. `message` is NULL if it passed. */
__attribute__((noreturn)) void rb_schedule_report_lost(enum rb_kind kind, const char *message);

/* supervisor.c: returns once for each schedule, with that schedule in hand and memory as it was at
 * the call. */
void rb_supervise(void);

#endif
