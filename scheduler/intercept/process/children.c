/* Child processes. They run as they would without racebench, beside the schedule. */
#include "scheduler/intercept/detour.h"
#include "scheduler/intercept/process/cleanup.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

bool rb_has_children;

static void run_exit_handlers(int status, void *unused RB_UNUSED) {
    rb_run_exit_handlers(NULL, status);
}

/* The child must neither run its parent's other threads nor report as the schedule. */
static void release_child(void) {
    if (!rb_is_connected())
        return;
    const struct rb_thread *thread = rb_now.thread;
    rb_signals_become_real(thread ? thread->signals.blocked : 0);
    /* The kernel sends this when the real thread that forked ends. */
    if (thread && (rb_number(thread) == 0 || !thread->carrier.kernel_id))
        rb_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (rb_is_controlled())
        RB_REAL(on_exit)(run_exit_handlers, NULL);
    rb_become_child();
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, release_child);
}

/* A child runs the handlers in the order of their registration, and this must be the first. */
static void (*const watch_forks_first)(void)
    __attribute__((used, section(".preinit_array"))) = watch_forks;

static void note_child(struct rb_detoured_call *call) {
    if (!rb_is_controlled())
        return;
    if (rb_has_handler(SIGCHLD))
        rb_warn("the program handles SIGCHLD, which is never sent; waitpid does work");
    rb_warn_of(
        "child",
        "%s calls %s; the child process is not controlled, and no thread runs while one waits "
        "for it",
        rb_caller_name(call), call->name);
    rb_has_children = true;
}

/* A real vfork's child would share the scheduler's memory. */
static void fork_instead(struct rb_detoured_call *call) {
    note_child(call);
    if (rb_is_connected())
        call->target = (void *)RB_REAL(fork);
}

static void refuse_replacement(struct rb_detoured_call *call) {
    if (rb_in_schedule_process())
        rb_refuse("%s calls %s, which would leave racebench behind; explore the program or the "
                  "process that does the work",
                  rb_caller_name(call), call->name);
}

RB_DETOUR(fork, note_child)
RB_DETOUR(vfork, fork_instead)
RB_DETOUR(posix_spawn, note_child)
RB_DETOUR(posix_spawnp, note_child)
RB_DETOUR(system, note_child)
RB_DETOUR(popen, note_child)

RB_DETOUR(daemon, refuse_replacement)
RB_DETOUR(execl, refuse_replacement)
RB_DETOUR(execle, refuse_replacement)
RB_DETOUR(execlp, refuse_replacement)
RB_DETOUR(execv, refuse_replacement)
RB_DETOUR(execve, refuse_replacement)
RB_DETOUR(execveat, refuse_replacement)
RB_DETOUR(execvp, refuse_replacement)
RB_DETOUR(execvpe, refuse_replacement)
RB_DETOUR(fexecve, refuse_replacement)
