#include "scheduler/base/mode.h"

#include "scheduler/base/system.h"

struct rb_process rb_process;
_Thread_local struct rb_thread *rb_shown_thread;
_Thread_local uint32_t rb_next_stop;

bool rb_in_schedule_process(void) {
    long supervisor = rb_process.supervisor;
    return rb_self || (rb_is_connected() &&
                       (rb_syscall(SYS_getpid) == supervisor ||
                        (rb_process.after_snapshot && rb_syscall(SYS_getppid) == supervisor)));
}

void rb_become_child(void) {
    rb_process.mode = rb_is_controlled() ? RB_MODE_FORKED : RB_MODE_ALONE;
    rb_hide();
}
