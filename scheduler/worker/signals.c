#include "scheduler/worker/signals.h"

#include "scheduler/core/layout.h"
#include "scheduler/core/step.h"
#include "scheduler/core/system.h"
#include "scheduler/detect/hang.h"
#include "scheduler/detect/probe.h"
#include "scheduler/intercept/signal.h"
#include "scheduler/report/channel.h"
#include "scheduler/report/finding.h"
#include "scheduler/worker/dirty.h"
#include "scheduler/worker/guard.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/schedule.h"
#include "scheduler/worker/work.h"

#include <ucontext.h>

enum { SIGNAL_STACK_SIZE = 256 * 1024, QUESTION_SIGNAL = 62 };

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};

/* One serves every thread, since one runs at a time. */
static void *signal_stack;

static void on_crash(int signal, siginfo_t *info, void *context) {
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t address = (uintptr_t)info->si_addr;
    if (rb_probe_takes(signal, address, context))
        return;
    if (signal == SIGSEGV && rb_restoring() && rb_dirty_fault(address))
        return;
    if (rb_is_ending() && rb_strategy) {
        /* Reporting has crashed, as when it unwinds a smashed stack: the supervisor reports. */
        RB_REAL(sigaction)(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        rb_syscall(SYS_kill, rb_syscall(SYS_getpid), signal);
    }
    rb_claim_ending();

    /* A call through a bad pointer is the caller's fault. */
    bool is_fault = (signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0;
    uintptr_t stack = (uintptr_t)registers[REG_RSP];
    if (is_fault && address == (uintptr_t)registers[REG_RIP]) {
        greg_t *changed = ((ucontext_t *)context)->uc_mcontext.gregs;
        changed[REG_RIP] = *(const greg_t *)stack - 1;
        changed[REG_RSP] += (greg_t)sizeof(greg_t);
    }
    rb_site site = rb_interrupted_site((uintptr_t)registers[REG_RIP]);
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
    int running = rb_now.thread ? rb_now.thread->seat.kernel_id : 0;
    if (running && running != rb_syscall(SYS_gettid))
        rb_syscall(SYS_rt_tgsigqueueinfo, rb_syscall(SYS_getpid), running, signal, info);
    else if (question >> 32 == RB_TIME_IS_UP)
        rb_report_timeout(context);
    else
        rb_check_for_hang(context, (unsigned)question);
}

void rb_ask_schedule(pid_t process, unsigned phase, enum rb_question question) {
    siginfo_t info = {.si_signo = QUESTION_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = (void *)((uintptr_t)question << 32 | phase);
    rb_syscall(SYS_rt_sigqueueinfo, process, QUESTION_SIGNAL, &info);
}

/* The write that has just failed is the running thread's, so the program's handler may run here. */
static void on_broken_pipe(int signal, siginfo_t *info, void *context) {
    (void)info;
    if (rb_self && !rb_channel_busy())
        rb_raise(
            rb_self, signal,
            rb_interrupted_site((uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]));
}

static void on_system_call(int signal, siginfo_t *info, void *context) {
    if (rb_restoring())
        rb_guard_system_call(info->si_syscall, context);
    else
        on_crash(signal, info, context);
}

void rb_use_signal_stack(void) {
    stack_t stack = {.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE};
    rb_syscall(SYS_sigaltstack, &stack);
}

/* A handler may end the schedule and never return, so it must leave the signal mask as it is. */
static void handle(int signal, void (*handler)(int, siginfo_t *, void *)) {
    /* Other threads may run inside the program's handler, so that needs its own thread's stack. */
    int stack = signal == SIGPIPE ? 0 : SA_ONSTACK;
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | stack};
    /* By its other name, since ThreadSanitizer would hold a signal back from a thread that hangs.
     */
    RB_REAL_AS("__sigaction", sigaction)(signal, &action, NULL);
    uint64_t bit = UINT64_C(1) << (signal - 1);
    rb_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &bit, NULL, sizeof bit);
}

void rb_signals_init(void) {
    signal_stack = rb_reserve(SIGNAL_STACK_SIZE, false);
    rb_use_signal_stack();
    for (size_t i = 0; i < RB_COUNT(crashes); i++)
        handle(crashes[i], on_crash);
    handle(QUESTION_SIGNAL, on_question);
    handle(SIGSYS, on_system_call);
    if (strcmp(rb_config.strategy, "threads") != 0)
        handle(SIGPIPE, on_broken_pipe);
    rb_hang_init();
}

bool rb_owns_signal(int signal) {
    for (size_t i = 0; i < RB_COUNT(crashes); i++)
        if (signal == crashes[i])
            return true;
    return signal == QUESTION_SIGNAL || signal == SIGSYS;
}
