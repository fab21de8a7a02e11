#include "scheduler/decide/handover.h"
#include "scheduler/intercept/children/children.h"
#include "scheduler/intercept/detour.h"
#include "scheduler/intercept/process/cleanup.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/process/timer.h"
#include "scheduler/intercept/sockets/sockets.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/report/observe.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static _Thread_local struct {
    uintptr_t caller; /* 0 if the C library forks for itself */
    uint32_t member;
} forking;

/* ThreadSanitizer cannot follow the threads of a child. */
uint32_t rb_await_child(const char *function, uintptr_t caller) {
    struct rb_thread *self = rb_self;
    rb_site site = rb_site_at(caller);
    rb_restore_give_up("they start a child process");
    rb_use_real_ports();
    if (!self || !rb_controls_world() || !rb_process.after_snapshot || rb_hello.tsan) {
        rb_warn_of("child",
                   "%s calls %s; the child process is not controlled, and no thread runs while one "
                   "waits for it",
                   rb_module_name(site), function);
        rb_has_strays = true;
        return 0;
    }
    rb_start_kernel_thread(self, site);
    /* The child gets a copy of all memory, and of every lock as it is held. */
    rb_announce(self, RB_OP_CREATE, RB_THREAD_TABLE_OBJECT, site);
    rb_conflict_with_all(self);
    rb_point(self);
    if (!rb_family.count)
        rb_note_foreign_descriptors();
    uint32_t member = rb_add_member();
    rb_release_to_others(self);
    rb_observe_flush();
    rb_observe_fork(rb_members[member].heritage.thread);
    return member;
}

void rb_start_child(struct rb_thread *self, rb_site site) {
    rb_assume("child", "each process had a race detector and a search of its own,",
              "so races between processes were not looked for, nor was every order of them tried");
    uint32_t unswitchable = self->unswitchable;
    self->unswitchable = 0;
    rb_observe_thread_name(self);
    rb_catch_up();
    rb_step(self, RB_OP_START, RB_THREAD_OBJECT(rb_number(self)), site);
    self->unswitchable = unswitchable;
}

static void become_member(struct rb_thread *self) {
    rb_own_member = forking.member;
    rb_process.supervisor = rb_me->real_id = (pid_t)rb_syscall(SYS_getpid);
    if (self->carrier.kernel_id)
        self->carrier.kernel_id = rb_me->real_id;
    rb_threads_leave_behind(self, rb_me->heritage.thread);
    rb_findings_disown();
    rb_delete_timers();
    rb_discard_signals(UINT64_MAX);
    self->signals.is_due = false;
    rb_arrive();
    rb_schedule_begin_child();
    rb_start_child(self, self->next.site);
}

static void run_exit_handlers(int status, void *unused RB_UNUSED) {
    rb_run_exit_handlers(NULL, status);
}

/* It must neither run its parent's other threads nor report as the schedule. */
static void become_stray(void) {
    const struct rb_thread *thread = rb_now.thread;
    rb_signals_become_real(thread ? thread->signals.blocked : 0);
    /* The kernel sends this when the real thread that forked ends. */
    if (thread && (thread == rb_threads.main || !thread->carrier.kernel_id))
        rb_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (rb_is_controlled())
        RB_REAL(on_exit)(run_exit_handlers, NULL);
    rb_become_child();
}

/* The program's own handlers have run, and may have made events. Nothing follows but the fork. */
static void before_fork(void) {
    forking.member =
        rb_is_controlled() ? rb_await_child("fork", forking.caller ?: RB_CALLER_ADDRESS) : 0;
}

static void in_child(void) {
    if (forking.member)
        become_member(rb_self);
    else if (rb_is_connected())
        become_stray();
}

static void watch_forks(void) {
    pthread_atfork(before_fork, NULL, in_child);
}

/* A child runs the handlers in the order of their registration, and this must be the first. */
static void (*const watch_forks_first)(void)
    __attribute__((used, section(".preinit_array"))) = watch_forks;

static pid_t visible_result(pid_t real) {
    forking.caller = 0;
    if (!forking.member || real == 0)
        return real;
    if (real < 0)
        rb_refuse("cannot fork a child of the program: %s", strerrordesc_np(errno));
    rb_members[forking.member].real_id = real;
    return rb_member_id(forking.member);
}

RB_INTERCEPTOR pid_t fork(void) {
    forking.caller = RB_CALLER_ADDRESS;
    return visible_result(RB_REAL(fork)());
}

static pid_t fork_without_handlers(uintptr_t caller) {
    forking.caller = caller;
    before_fork();
    pid_t real = RB_REAL(_Fork)();
    if (real == 0)
        in_child();
    return visible_result(real);
}

RB_INTERCEPTOR pid_t _Fork(void) {
    return rb_is_connected() ? fork_without_handlers(RB_CALLER_ADDRESS) : RB_REAL(_Fork)();
}

/* With no flag but SIGCHLD it is a fork, as in GoogleTest's death tests. */
static int clone_process(int (*function)(void *), void *stack RB_UNUSED, int flags,
                         void *argument) {
    if (flags != SIGCHLD)
        rb_refuse("%s calls clone, which starts a thread that racebench cannot schedule; leave "
                  "that call out of the test, or use --scheduler threads",
                  rb_module_name(rb_site_at(RB_CALLER_ADDRESS)));
    pid_t child = fork_without_handlers(RB_CALLER_ADDRESS);
    if (child == 0)
        _exit(function(argument));
    return child;
}

static void clone_instead(struct rb_detoured_call *call) {
    if (rb_is_controlled())
        call->target = (void *)clone_process;
}

RB_DETOUR(clone, clone_instead)

/* A real vfork's child would share the scheduler's memory. */
static void fork_instead(struct rb_detoured_call *call) {
    if (rb_is_connected())
        call->target = (void *)fork;
}

RB_DETOUR(vfork, fork_instead)
