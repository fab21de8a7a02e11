/* The signals that racebench handles itself: crashes, the timeout, and a restore's. */
#ifndef RB_WORKER_SIGNALS_H
#define RB_WORKER_SIGNALS_H

#include "scheduler/base/base.h"

#include <signal.h>

void rb_signals_init(void);

enum rb_question {
    RB_TIME_IS_UP,  /* end with a timeout */
    RB_WORK_IS_UP,  /* the same, but most of that time was spent running, so it may be cut */
    RB_DOES_IT_HANG /* do so only if it is certain that the schedule cannot go on */
};

/* Interrupts the schedule in `process`, if that is still the one of this phase. */
void rb_ask_schedule(pid_t process, unsigned phase, enum rb_question question);

#endif
