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

/* Makes `process` end its schedule with a timeout, if that is still the one of this phase. */
void rb_ask_for_timeout(pid_t process, unsigned phase);

#endif
