/* Sending signals and waiting for them. A thread takes a signal when it sends it to itself,
 * unblocks it or waits for it. Nothing interrupts a thread elsewhere, so that is refused. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/sync/time.h"

#include <ucontext.h>
#include <unistd.h>

struct rb_alarm rb_alarm = {.deadline = RB_FOREVER};

/* For the whole process. It is also the object of every event here. */
static uint64_t pending;
#define OBJECT ((uintptr_t)&pending)

/* How each signal was last sent. A second one is merged with one that is still pending. */
static struct details {
    int code;
    union sigval value;
} details[NSIG];

/* But a real-time signal waits here behind that one, oldest first. */
static struct repeat {
    const uint64_t *queue;
    int signal;
    struct details details;
} repeats[1024];
static size_t repeat_count;

/* Removes a pending signal, and lets the next of its kind move up. */
static void retire(uint64_t *queue, int signal) {
    for (struct repeat *next = repeats; next < repeats + repeat_count; next++) {
        if (next->queue == queue && next->signal == signal) {
            details[signal] = next->details;
            memmove(next, next + 1, (size_t)(repeats + --repeat_count - next) * sizeof *next);
            return;
        }
    }
    *queue &= ~rb_signal_bit(signal);
}

static bool is_ignored(int signal) {
    sighandler_t handler = rb_signal_action(signal)->sa_handler;
    bool harmless =
        signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
    return handler == SIG_IGN || (handler == SIG_DFL && harmless);
}

void rb_discard_if_ignored(int signal) {
    if (!is_ignored(signal))
        return;
    while (pending & rb_signal_bit(signal))
        retire(&pending, signal);
    for (uint32_t i = 0; i < rb_threads.count; i++)
        while (rb_threads.all[i]->signals.pending & rb_signal_bit(signal))
            retire(&rb_threads.all[i]->signals.pending, signal);
}

static void act_by_default(int signal, rb_site site) {
    if (signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU)
        rb_refuse("the program stops itself with SIG%s, and nothing would continue it",
                  sigabbrev_np(signal));
    rb_fail(RB_CRASH, site, "raises the signal", "the program was killed by SIG%s",
            sigabbrev_np(signal) ?: "RT");
}

static uint64_t pending_for(const struct rb_thread *thread) {
    return thread->signals.pending | pending;
}

/* Removes the lowest of `signals`, which are pending. */
static siginfo_t dequeue(struct rb_thread *self, uint64_t signals) {
    int signal = __builtin_ctzl(signals) + 1;
    rb_acquire(self, rb_side_object(RB_SIDE_SIGNAL, (uint64_t)signal));
    siginfo_t info = {.si_signo = signal, .si_code = details[signal].code};
    info.si_pid = rb_process_id();
    info.si_uid = getuid();
    info.si_value = details[signal].value;
    retire(self->signals.pending & rb_signal_bit(signal) ? &self->signals.pending : &pending,
           signal);
    return info;
}

static void run_handler(struct rb_thread *self, siginfo_t *info) {
    struct sigaction action = *rb_signal_action(info->si_signo);
    uint64_t mask = self->signals.blocked;
    self->signals.blocked |= rb_signal_word(&action.sa_mask);
    if (!(action.sa_flags & SA_NODEFER))
        self->signals.blocked |= rb_signal_bit(info->si_signo);
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        rb_signal_action(info->si_signo)->sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(info->si_signo, info, &(ucontext_t){0});
    else
        action.sa_handler(info->si_signo);
    self->signals.blocked = mask;
}

bool rb_take_signals(struct rb_thread *self, rb_site site) {
    bool handled = false;
    for (uint64_t due; (due = pending_for(self) & ~self->signals.blocked);) {
        siginfo_t info = dequeue(self, due);
        if (rb_has_handler(info.si_signo)) {
            run_handler(self, &info);
            handled = true;
        } else if (!is_ignored(info.si_signo)) {
            act_by_default(info.si_signo, site);
        }
    }
    return handled;
}

static void enqueue(struct rb_thread *self, uint64_t *queue, int signal, int code,
                    union sigval value) {
    if (repeat_count == RB_COUNT(repeats))
        rb_refuse("the program queues more than the limit of %zu signals", RB_COUNT(repeats));
    if (signal >= SIGRTMIN && *queue & rb_signal_bit(signal))
        repeats[repeat_count++] = (struct repeat){queue, signal, {code, value}};
    else
        details[signal] = (struct details){code, value};
    *queue |= rb_signal_bit(signal);
    rb_release(self, rb_side_object(RB_SIDE_SIGNAL, (uint64_t)signal));
    rb_recheck(rb_object_at(OBJECT));
}

void rb_raise(struct rb_thread *self, int signal, rb_site site) {
    enqueue(self, &self->signals.pending, signal, SI_USER, (union sigval){0});
    rb_take_signals(self, site);
}

static bool accepts(const struct rb_thread *thread, int signal) {
    return thread->next.state != RB_THREAD_FINISHED &&
           ~thread->signals.blocked & rb_signal_bit(signal);
}

static bool awaits(const struct rb_thread *thread, int signal) {
    return thread->signals.awaited & rb_signal_bit(signal);
}

/* Who gets a signal that is sent to the process; NULL if it stays pending for whoever asks. */
static struct rb_thread *receiver_of(struct rb_thread *self, int signal) {
    struct rb_thread *receiver = accepts(self, signal) ? self : NULL;
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        if (awaits(rb_threads.all[i], signal))
            return rb_threads.all[i];
        if (!receiver && accepts(rb_threads.all[i], signal))
            receiver = rb_threads.all[i];
    }
    return receiver;
}

/* `receiver` is NULL for the process. Returns 0 or an error number. */
static int send(struct rb_thread *receiver, int signal, int code, union sigval value,
                const char *function, uintptr_t caller) {
    struct rb_thread *self = rb_self;
    rb_site site = rb_site_at(caller);
    if (signal <= 0 || signal >= NSIG || rb_signal_bit(signal) & RB_SIGNALS_OF_GLIBC)
        return signal ? EINVAL : 0;
    if (!self)
        rb_refuse("%s calls %s where no thread is controlled; send the signal from main",
                  rb_module_name(site), function);
    rb_step(self, RB_OP_SIGNAL, OBJECT, site);
    rb_spin_changed(self);
    receiver = receiver ? receiver : receiver_of(self, signal);
    if (receiver && receiver != self && accepts(receiver, signal) && !awaits(receiver, signal)) {
        if (rb_has_handler(signal))
            rb_refuse("%s calls %s to interrupt %s with SIG%s, which racebench cannot schedule; "
                      "block the signal in that thread, and take it with sigwait or sigsuspend",
                      rb_module_name(site), function, rb_thread_name(receiver).text,
                      sigabbrev_np(signal) ?: "RT");
        if (is_ignored(signal))
            return 0;
        act_by_default(signal, site);
    }
    enqueue(self, receiver ? &receiver->signals.pending : &pending, signal, code, value);
    rb_take_signals(self, site);
    return 0;
}

RB_INTERCEPTOR int raise(int signal) {
    if (!rb_is_controlled())
        return RB_REAL(raise)(signal);
    return rb_failure(
        send(rb_self, signal, SI_TKILL, (union sigval){0}, __func__, RB_CALLER_ADDRESS));
}

long rb_kill(const struct rb_system_call *call) {
    pid_t id = (pid_t)call->a[0];
    int signal = (int)call->a[1];
    if (signal && (id == 0 || id == -1))
        rb_refuse(
            "%s calls kill for a group of processes that includes racebench; name the process",
            rb_module_name(rb_site_at(call->caller)));
    return rb_is_own_id(id) ? -send(NULL, signal, SI_USER, (union sigval){0}, "kill", call->caller)
                            : rb_pass_on(call);
}

RB_INTERCEPTOR int sigqueue(pid_t id, int signal, union sigval value) {
    if (!rb_is_own_id(id))
        return RB_REAL(sigqueue)(id, signal, value);
    return rb_failure(send(NULL, signal, SI_QUEUE, value, __func__, RB_CALLER_ADDRESS));
}

long rb_tgkill(const struct rb_system_call *call) {
    if (!rb_is_own_id((pid_t)call->a[0]))
        return rb_pass_on(call);
    struct rb_thread *thread = rb_thread_with_id((pid_t)call->a[1]);
    return thread
               ? -send(thread, (int)call->a[2], SI_TKILL, (union sigval){0}, "tgkill", call->caller)
               : -ESRCH;
}

RB_INTERCEPTOR int pthread_kill(pthread_t handle, int signal) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_kill)(handle, signal);
    struct rb_thread *thread = rb_thread_of(handle);
    return thread ? send(thread, signal, SI_TKILL, (union sigval){0}, __func__, RB_CALLER_ADDRESS)
                  : ESRCH;
}

RB_INTERCEPTOR int pthread_sigqueue(pthread_t handle, int signal, union sigval value) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_sigqueue)(handle, signal, value);
    struct rb_thread *thread = rb_thread_of(handle);
    return thread ? send(thread, signal, SI_QUEUE, value, __func__, RB_CALLER_ADDRESS) : ESRCH;
}

RB_INTERCEPTOR int sigpending(sigset_t *set) {
    if (!rb_self)
        return RB_REAL(sigpending)(set);
    rb_step(rb_self, RB_OP_LOAD, OBJECT, RB_CALLER);
    *set = (sigset_t){{pending_for(rb_self)}};
    rb_access_for(RB_CALLER_ADDRESS, set, sizeof *set, RB_WRITES);
    return 0;
}

void rb_set_alarm(struct rb_thread *self, struct rb_alarm alarm, rb_site site) {
    struct rb_object *object = rb_step(self, RB_OP_SIGNAL, OBJECT, site);
    rb_alarm = alarm;
    rb_release(self, rb_side_object(RB_SIDE_SIGNAL, (uint64_t)SIGALRM));
    rb_recheck(object);
}

/* An alarm that would end the process is a watchdog, and a deadlock says more than it could. */
static uint64_t alarm_for(const struct rb_thread *thread) {
    bool wanted = awaits(thread, SIGALRM) && (!accepts(thread, SIGALRM) || rb_has_handler(SIGALRM));
    return wanted ? rb_alarm.deadline : RB_FOREVER;
}

static bool has_news(const struct rb_thread *thread) {
    return pending_for(thread) & thread->signals.awaited || thread->wait.data != alarm_for(thread);
}

/* Waits for one of `wanted`, which stays pending, or for a handler to run. Returns 0, EINTR or
 * EAGAIN. */
static int await(struct rb_thread *self, uint64_t wanted, uint64_t deadline, rb_site site) {
    static const struct rb_wait signal_wait = {"for a signal", has_news, NULL};
    for (;;) {
        self->signals.awaited = wanted | ~self->signals.blocked;
        rb_announce(self, RB_OP_WAKE, OBJECT, site);
        self->wait.data = alarm_for(self);
        rb_point_when(self, &signal_wait, RB_MIN(deadline, self->wait.data));
        if (alarm_for(self) <= rb_time()) {
            rb_alarm.deadline = rb_alarm.period ? rb_after(rb_alarm.period) : RB_FOREVER;
            enqueue(self, &self->signals.pending, SIGALRM, SI_KERNEL, (union sigval){0});
        }
        self->signals.awaited = 0;
        if (pending_for(self) & wanted)
            return 0;
        if (rb_take_signals(self, site))
            return EINTR;
        if (deadline <= rb_time())
            return EAGAIN;
    }
}

static int accept_signal(const sigset_t *set, siginfo_t *info, uint64_t deadline, rb_site site) {
    struct rb_thread *self = rb_self;
    int error = await(self, rb_signal_word(set), deadline, site);
    if (error)
        return rb_failure(error);
    siginfo_t taken = dequeue(self, pending_for(self) & rb_signal_word(set));
    rb_spin_changed(self);
    rb_recheck(self->object);
    if (info)
        *info = taken;
    return taken.si_signo;
}

RB_INTERCEPTOR int sigwait(const sigset_t *set, int *signal) {
    if (!rb_self)
        return RB_REAL(sigwait)(set, signal);
    while ((*signal = accept_signal(set, NULL, RB_FOREVER, RB_CALLER)) < 0)
        continue;
    return 0;
}

RB_INTERCEPTOR int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    return rb_self ? accept_signal(set, info, RB_FOREVER, RB_CALLER)
                   : RB_REAL(sigwaitinfo)(set, info);
}

RB_INTERCEPTOR int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *most) {
    if (!rb_self || !rb_is_valid_timeout(most))
        return RB_REAL(sigtimedwait)(set, info, most);
    return accept_signal(set, info, rb_after_timeout(most), RB_CALLER);
}

RB_INTERCEPTOR int sigsuspend(const sigset_t *mask) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(sigsuspend)(mask);
    uint64_t usual = self->signals.blocked;
    self->signals.blocked = rb_signal_word(mask);
    await(self, 0, RB_FOREVER, RB_CALLER);
    rb_set_signal_mask(usual, RB_CALLER);
    return rb_failure(EINTR);
}

RB_INTERCEPTOR int pause(void) {
    return rb_self ? rb_failure(await(rb_self, 0, RB_FOREVER, RB_CALLER)) : RB_REAL(pause)();
}
