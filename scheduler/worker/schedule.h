/* The life of one schedule, from the snapshot to its replies. */
#ifndef RB_WORKER_SCHEDULE_H
#define RB_WORKER_SCHEDULE_H

#include "scheduler/core/base.h"

/* The schedule's seed; 0 before the snapshot and in a replay. */
extern uint64_t rb_seed;

/* The threads that a native schedule has started. */
extern _Atomic uint32_t rb_native_threads;

/* What comes before the snapshot runs calmly, as no schedule. */
void rb_prologue_begin(void);

/* Takes the snapshot, and returns once in each schedule. */
void rb_take_snapshot(void);
bool rb_after_snapshot(void);

/* Starts the schedule in hand. */
void rb_schedule_begin(void);

/* Makes the caller the one that ends the schedule. A second native thread waits, for good
 * unless the first finds that the schedule can go on. */
void rb_claim_ending(void);
void rb_release_ending(void);
bool rb_is_ending(void);

/* Reports the schedule, and leaves it for the next. */
__attribute__((noreturn)) void rb_schedule_end(void);

/* The schedule was interrupted anywhere, so nothing is to be learned from it. */
void rb_schedule_distrust(void);

/* Reports a schedule whose process is gone. `message` is NULL if it passed. */
__attribute__((noreturn)) void rb_schedule_report_lost(enum rb_kind kind, const char *message);

#endif
