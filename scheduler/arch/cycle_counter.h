/* The processor's cycle counter, which a program can read with no call. */
#ifndef RB_ARCH_CYCLE_COUNTER_H
#define RB_ARCH_CYCLE_COUNTER_H

#include "scheduler/base/system.h"

#include <sys/prctl.h>

/* From now on a reading by this thread raises SIGSEGV, whose handler must end the watch. */
static inline void rb_watch_cycle_counter(void) {
    rb_syscall(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV);
}

/* Returns whether it was being watched. */
static inline bool rb_unwatch_cycle_counter(void) {
    int state = PR_TSC_ENABLE;
    rb_syscall(SYS_prctl, PR_GET_TSC, &state);
    return state == PR_TSC_SIGSEGV && rb_syscall(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE) == 0;
}

#endif
