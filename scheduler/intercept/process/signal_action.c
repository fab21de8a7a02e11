/* What the program does with signals: actions and masks. */
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/process/timer.h"

static RB_TABLE struct sigaction actions[NSIG];

struct sigaction *rb_signal_action(int signal) {
    return &actions[signal];
}

bool rb_has_handler(int signal) {
    return actions[signal].sa_handler != SIG_DFL && actions[signal].sa_handler != SIG_IGN;
}

bool rb_is_ignored(int signal) {
    bool harmless =
        signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
    return actions[signal].sa_handler == SIG_IGN ||
           (actions[signal].sa_handler == SIG_DFL && harmless);
}

static void set_action(int signal, const struct sigaction *action) {
    actions[signal] = *action;
    if (rb_self)
        rb_release(rb_self, rb_side_object(RB_SIDE_SIGNAL, (uint64_t)signal));
    if (rb_is_ignored(signal))
        rb_discard_signals(rb_signal_bit(signal));
    rb_recheck_timers();
}

static bool is_emulated(int signal) {
    if (signal < 1 || signal >= NSIG || signal == SIGKILL || signal == SIGSTOP ||
        rb_signal_bit(signal) & RB_SIGNALS_OF_GLIBC)
        return false;
    return rb_is_controlled() || (rb_is_connected() && rb_owns_signal(signal));
}

RB_INTERCEPTOR int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    if (!is_emulated(signal))
        return RB_REAL(sigaction)(signal, action, old);
    struct sigaction previous = actions[signal];
    if (action)
        set_action(signal, action);
    if (old)
        *old = previous;
    return 0;
}

static sighandler_t set_handler(int signal, sighandler_t handler, int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    if (handler == SIG_ERR)
        return errno = EINVAL, SIG_ERR;
    sigaction(signal, &action, &action);
    return action.sa_handler;
}

RB_INTERCEPTOR sighandler_t signal(int number, sighandler_t handler) {
    return is_emulated(number) ? set_handler(number, handler, SA_RESTART)
                               : RB_REAL(signal)(number, handler);
}

/* What `signal` means under a strict C standard. */
RB_DEFINE_AS("__sysv_signal", sighandler_t, strict_signal, int number, sighandler_t handler) {
    return is_emulated(number) ? set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER))
                               : RB_REAL_AS("__sysv_signal", strict_signal)(number, handler);
}

RB_DEFINE_AS("siginterrupt", int, set_interruption, int signal, int interrupts) {
    if (!is_emulated(signal))
        return RB_REAL_AS("siginterrupt", set_interruption)(signal, interrupts);
    actions[signal].sa_flags =
        (actions[signal].sa_flags & ~SA_RESTART) | (interrupts ? 0 : SA_RESTART);
    return 0;
}

/* A library's constructor runs before there is any thread. */
static uint64_t *current_mask(void) {
    static uint64_t early_mask;
    return rb_is_scheduling() ? &rb_now.thread->signals.blocked : &early_mask;
}

void rb_set_signal_mask(uint64_t mask, rb_site site) {
    *current_mask() = mask;
    rb_recheck_timers();
    if (rb_self)
        rb_take_signals(rb_self, site);
}

static int change_real_mask(int how, const sigset_t *set, sigset_t *old) {
    if (!set || !rb_is_connected())
        return RB_REAL(pthread_sigmask)(how, set, old);
    sigset_t allowed = *set;
    for (int signal = 1; signal < NSIG; signal++)
        if (rb_owns_signal(signal))
            sigdelset(&allowed, signal);
    return RB_REAL(pthread_sigmask)(how, &allowed, old);
}

static int change_mask(int how, const sigset_t *set, sigset_t *old, uintptr_t caller) {
    if (!rb_is_controlled())
        return change_real_mask(how, set, old);
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    rb_access_for(caller, set, sizeof(uint64_t), 0);
    rb_access_for(caller, old, sizeof *old, RB_WRITES);
    uint64_t mask = *current_mask();
    uint64_t given = set ? rb_signal_word(set) : 0;
    if (old)
        *old = (sigset_t){{mask}};
    if (set)
        rb_set_signal_mask(how == SIG_BLOCK     ? mask | given
                           : how == SIG_UNBLOCK ? mask & ~given
                                                : given,
                           rb_site_at(caller));
    return 0;
}

RB_INTERCEPTOR int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    return change_mask(how, set, old, RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    return rb_failure(change_mask(how, set, old, RB_CALLER_ADDRESS));
}

/* The real one is racebench's. Only the handler of a fault runs on this one. */
static _Thread_local stack_t apparent = {.ss_flags = SS_DISABLE};

const stack_t *rb_alternate_stack(void) {
    return &apparent;
}

RB_INTERCEPTOR int sigaltstack(const stack_t *stack, stack_t *old) {
    if (!rb_is_connected())
        return RB_REAL(sigaltstack)(stack, old);
    stack_t previous = apparent;
    enum { LEAST_SIZE = 2048 };
    int mode = stack ? stack->ss_flags & INT32_MAX : 0;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
        return rb_failure(EINVAL);
    if (stack && mode != SS_DISABLE && stack->ss_size < LEAST_SIZE)
        return rb_failure(ENOMEM);
    if (stack)
        apparent = mode == SS_DISABLE
                       ? (stack_t){.ss_flags = SS_DISABLE}
                       : (stack_t){stack->ss_sp, stack->ss_flags & ~SS_ONSTACK, stack->ss_size};
    if (old)
        *old = previous;
    return 0;
}

void rb_signals_become_real(uint64_t mask) {
    for (int signal = 1; signal < NSIG; signal++)
        if (is_emulated(signal))
            RB_REAL(sigaction)(signal, &actions[signal], NULL);
    if (rb_is_controlled())
        rb_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
