/* A schedule that is stopped from outside, at any instruction. */
#ifndef RB_WORKER_HANG_H
#define RB_WORKER_HANG_H

#include "scheduler/base/base.h"

#include <ucontext.h>

void rb_hang_init(void);

/* Ends the schedule with a timeout that says where its running thread is. */
__attribute__((noreturn)) void rb_report_timeout(const ucontext_t *context);

/* Does so only if the running thread is sure never to reach another event. Call it at intervals. */
void rb_check_for_hang(ucontext_t *context, unsigned phase);

#endif
