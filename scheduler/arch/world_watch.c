#include "scheduler/arch/world_watch.h"

#include "scheduler/arch/stubs.h"
#include "scheduler/base/mode.h"
#include "scheduler/base/system.h"

#include <stdlib.h>
#include <sys/prctl.h>

bool rb_trap_system_calls(bool traps) {
    if (!traps)
        return rb_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF) == 0;
    uintptr_t own_calls = (uintptr_t)rb_syscall6;
    return rb_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, own_calls,
                      (uintptr_t)rb_own_calls_end - own_calls) == 0;
}

/* A process that restores has the trap all along. rr dies of it, and records only schedules that
 * have been tried without rr. */
static bool needs_trap(void) {
    return !rb_process.restores && !getenv("RUNNING_UNDER_RR");
}

bool rb_watch_world(void) {
    if (rb_syscall(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV) < 0)
        return false;
    if (!needs_trap() || rb_trap_system_calls(true))
        return true;
    rb_unwatch_world();
    return false;
}

bool rb_unwatch_world(void) {
    int state = PR_TSC_ENABLE;
    rb_syscall(SYS_prctl, PR_GET_TSC, &state);
    if (state != PR_TSC_SIGSEGV)
        return false;
    rb_syscall(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE);
    if (needs_trap())
        rb_trap_system_calls(false);
    return true;
}
