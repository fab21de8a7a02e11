/* The signals that racebench handles itself: crashes, the timeout, and those of restore isolation.
 */
#ifndef RB_WORKER_SIGNALS_H
#define RB_WORKER_SIGNALS_H

#include "scheduler/core/base.h"

#include <signal.h>

void rb_signals_init(void);

/* Lets the calling real thread report the overflow of its stack. */
void rb_use_signal_stack(void);

/* Whether the program must not change how this signal is handled, or block it. */
bool rb_owns_signal(int signal);

enum rb_question {
    RB_TIME_IS_UP,  /* end with a timeout */
    RB_DOES_IT_HANG /* do so only if it is certain that the schedule cannot go on */
};

/* Interrupts the schedule in `process`, if that is still the one of this phase. */
void rb_ask_schedule(pid_t process, unsigned phase, enum rb_question question);

#endif
