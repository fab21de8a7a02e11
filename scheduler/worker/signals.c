#include "scheduler/worker/signals.h"

#include "scheduler/arch/registers.h"
#include "scheduler/base/addresses.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/report/stack.h"
#include "scheduler/worker/hang.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/work.h"

static void on_fault(int signal, siginfo_t *info, void *context) {
    if (signal == SIGSYS && rb_process.restores) {
        rb_guard_system_call(info->si_syscall, context);
        return;
    }
    uintptr_t address = (uintptr_t)info->si_addr;
    if (rb_probe_takes(signal, address, context))
        return;
    if (signal == SIGSEGV && rb_process.restores && rb_dirty_fault(address))
        return;
    if (rb_is_ending() && rb_is_controlled()) {
        /* Reporting has crashed, as when it unwinds a smashed stack: the supervisor reports. */
        RB_REAL(sigaction)(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        rb_syscall(SYS_kill, rb_syscall(SYS_getpid), signal);
    }
    rb_claim_ending();

    /* A call through a bad pointer is the caller's fault. */
    bool is_fault = (signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0;
    uintptr_t stack = rb_interrupted_stack(context);
    if (is_fault && address == rb_interrupted_address(context))
        rb_undo_call(context);
    rb_site site = rb_interrupted_site(rb_interrupted_address(context));
    const char *name = sigabbrev_np(signal);
    if (rb_has_handler(signal))
        rb_warn(
            "the program's handler of SIG%s is not run, so a fault that it would mend counts as "
            "a crash",
            name);
    if (!is_fault)
        rb_fail(RB_CRASH, site, "crashes", "SIG%s (%s)", name, sigdescr_np(signal));
    if (address - (stack - RB_MIB) < 2 * RB_MIB)
        rb_fail(RB_CRASH, site, "overflows its stack", "SIG%s: a stack overflow", name);
    if (address < RB_MAPPINGS_END && info->si_code != SI_KERNEL)
        rb_fail(RB_CRASH, site, "crashes", "SIG%s at address %#lx", name, address);
    rb_fail(RB_CRASH, site, "crashes", "SIG%s at a wild address", name);
}

static void on_question(int signal, siginfo_t *info, void *context) {
    uint64_t question = (uintptr_t)info->si_value.sival_ptr;
    if ((unsigned)question != rb_work->phase || rb_is_ending() || rb_channel_busy())
        return;
    int running = rb_now.thread ? rb_now.thread->carrier.kernel_id : 0;
    if (running && running != rb_syscall(SYS_gettid))
        rb_syscall(SYS_rt_tgsigqueueinfo, rb_syscall(SYS_getpid), running, signal, info);
    else if (question >> 32 == RB_TIME_IS_UP)
        rb_report_timeout(context);
    else
        rb_check_for_hang(context, (unsigned)question);
}

void rb_ask_schedule(pid_t process, unsigned phase, enum rb_question question) {
    siginfo_t info = {.si_signo = RB_QUESTION_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = (void *)((uintptr_t)question << 32 | phase);
    rb_syscall(SYS_rt_sigqueueinfo, process, RB_QUESTION_SIGNAL, &info);
}

/* The write that has just failed is the running thread's, so the program's handler may run here. */
static void on_broken_pipe(int signal, siginfo_t *info RB_UNUSED, void *context) {
    if (rb_self && !rb_channel_busy())
        rb_raise(rb_self, signal, rb_interrupted_site(rb_interrupted_address(context)));
}

/* A handler may end the schedule and never return, so it must leave the signal mask as it is. */
static void handle(int signal, void (*handler)(int, siginfo_t *, void *)) {
    /* Other threads may run inside the program's handler, so that needs its own thread's stack. */
    int stack = signal == SIGPIPE ? 0 : SA_ONSTACK;
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | stack};
    /* By its other name, since ThreadSanitizer holds a signal back from a thread that hangs. */
    RB_REAL_AS("__sigaction", sigaction)(signal, &action, NULL);
    uint64_t bit = rb_signal_bit(signal);
    rb_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &bit, NULL, sizeof bit);
}

void rb_signals_init(void) {
    rb_use_signal_stack(RB_NONE);
    for (int signal = 1; signal < NSIG; signal++)
        if (rb_owns_signal(signal))
            handle(signal, signal == RB_QUESTION_SIGNAL ? on_question : on_fault);
    if (rb_is_controlled())
        handle(SIGPIPE, on_broken_pipe);
    rb_hang_init();
}
