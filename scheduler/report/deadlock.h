/* Findings of a schedule that cannot go on, or does not end. Each report ends the schedule. */
#ifndef RB_REPORT_DEADLOCK_H
#define RB_REPORT_DEADLOCK_H

#include "scheduler/core/thread.h"

/* `self` has just blocked. If it now waits for itself through others, that is a deadlock, even if
 * the rest of the program could run on for ever. */
void rb_check_for_cycle(struct rb_thread *self);

__attribute__((noreturn)) void rb_report_deadlock(void);
__attribute__((noreturn)) void rb_report_livelock(void);
__attribute__((noreturn)) void rb_report_too_many_events(struct rb_thread *self);

struct rb_finding;

/* Says where every thread but `except` is, and who holds what. */
void rb_mention_other_threads(struct rb_finding *finding, const struct rb_thread *except);

#endif
