/* A schedule that is stopped from outside, at any instruction. */
#ifndef RB_DETECT_HANG_H
#define RB_DETECT_HANG_H

#include "scheduler/core/base.h"

#include <ucontext.h>

/* The site to blame for an interruption at `address`: if that is in libracebench, as when a hook
 * follows a bad pointer, the program's call of it. */
rb_site rb_interrupted_site(uintptr_t address);

/* Ends the schedule with a timeout that says where its running thread is. */
__attribute__((noreturn)) void rb_report_hang(const ucontext_t *context);

#endif
