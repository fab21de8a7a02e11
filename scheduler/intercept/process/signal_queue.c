/* A thread takes a signal from elsewhere as it next runs, before its pending event. So where a
 * signal lands is decided by when its sender runs, and needs no decision of its own. */
#include "scheduler/base/lifetime.h"
#include "scheduler/decide/choice.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/process/timer.h"
#include "scheduler/intercept/sync/sync.h"

#include <ucontext.h>

enum { MAX_PENDING = 1024, FIRST_QUEUED_SIGNAL = 32 };

static RB_TABLE struct pending {
    siginfo_t info;
    const struct rb_thread *sender;
    const struct rb_thread *receiver;
} queue[MAX_PENDING];
static size_t queue_length;

void (*rb_on_pending_change)(void);

static struct rb_object *order_of(int signal) {
    return rb_side_object(RB_SIDE_SIGNAL, (uint64_t)signal);
}

static const char *abbreviation(int signal) {
    return sigabbrev_np(signal) ?: "RT";
}

static bool is_for(const struct pending *entry, const struct rb_thread *thread) {
    return !thread || !entry->receiver || entry->receiver == thread;
}

uint64_t rb_pending_signals(const struct rb_thread *thread) {
    uint64_t signals = 0;
    for (const struct pending *entry = queue; entry < queue + queue_length; entry++)
        signals |= is_for(entry, thread) ? rb_signal_bit(entry->info.si_signo) : 0;
    return signals;
}

static void note_change(void) {
    if (rb_on_pending_change)
        rb_on_pending_change();
    if (rb_is_scheduling())
        rb_recheck(rb_object_at(RB_SIGNAL_OBJECT(0)));
}

static struct pending remove_entry(struct pending *entry) {
    struct pending removed = *entry;
    memmove(entry, entry + 1, (size_t)(queue + --queue_length - entry) * sizeof *entry);
    rb_timer_signal_left_queue(&removed.info);
    note_change();
    return removed;
}

static struct pending dequeue(struct rb_thread *self, uint64_t signals) {
    int signal = __builtin_ctzl(signals) + 1;
    struct pending *entry = queue;
    while (entry->info.si_signo != signal || !is_for(entry, self))
        entry++;
    rb_acquire(self, order_of(signal));
    if (!entry->sender)
        rb_acquire_from_others(self);
    rb_spin_changed(self);
    return remove_entry(entry);
}

siginfo_t rb_dequeue_signal(struct rb_thread *self, uint64_t signals) {
    return dequeue(self, signals).info;
}

void rb_discard_signals(uint64_t signals) {
    for (size_t i = queue_length; i > 0; i--)
        if (signals & rb_signal_bit(queue[i - 1].info.si_signo))
            remove_entry(&queue[i - 1]);
}

/* ---- Ending the process ---- */

void rb_crash(const struct rb_fault_note *fault) {
    rb_calls.context = fault->context;
    rb_fail(RB_CRASH, fault->site, fault->role, "%s", fault->message);
}

void rb_prepare_to_die(int status) {
    if (rb_own_member)
        rb_me->status = status;
    if (rb_now.thread && rb_now.thread->signals.fault)
        rb_crash(rb_now.thread->signals.fault);
}

static __attribute__((noreturn)) void act_by_default(int signal, bool is_from_outside,
                                                     rb_site site) {
    if (signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU)
        rb_refuse("the program is stopped with SIG%s, which racebench cannot schedule",
                  abbreviation(signal));
    if (rb_own_member)
        rb_me->is_victim = is_from_outside;
    rb_prepare_to_die(signal);
    rb_fail(RB_CRASH, site, is_from_outside ? "takes the signal" : "raises the signal",
            "the program was killed by SIG%s", abbreviation(signal));
}

void rb_fail_in_handler(struct rb_thread *self, const char *verb, rb_site site) {
    rb_fail(RB_MISUSE, site, verb,
            "%s %s memory in the handler of SIG%s, which may have interrupted malloc",
            rb_thread_name(self).text, verb, abbreviation(self->signals.asynchronous));
}

/* ---- Taking signals ---- */

static void run_handler(struct rb_thread *self, siginfo_t *info, void *context) {
    struct sigaction action = *rb_signal_action(info->si_signo);
    self->signals.blocked |= rb_signal_word(&action.sa_mask);
    if (!(action.sa_flags & SA_NODEFER))
        self->signals.blocked |= rb_signal_bit(info->si_signo);
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        rb_signal_action(info->si_signo)->sa_handler = SIG_DFL;
    self->signals.awaited = 0;
    self->signals.has_wait_mask = false;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(info->si_signo, info, context);
    else
        action.sa_handler(info->si_signo);
}

static void leave_handler(struct rb_thread *self, struct rb_signals before) {
    before.is_due = self->signals.is_due;
    self->signals = before;
}

void rb_run_fault_handler(struct rb_fault_note *fault, siginfo_t *info, void *context) {
    struct rb_thread *self = rb_now.thread;
    struct rb_signals before = self->signals;
    self->signals.fault = fault;
    rb_acquire(self, order_of(fault->signal));
    run_handler(self, info, context);
    leave_handler(self, before);
}

static void handle(struct rb_thread *self, struct pending *entry, rb_site site) {
    struct rb_signals before = self->signals;
    struct rb_ignores ignores = self->ignores;
    int error = errno;
    self->ignores = (struct rb_ignores){0};
    if (entry->sender != self)
        self->signals.asynchronous = entry->info.si_signo;
    run_handler(self, &entry->info, &(ucontext_t){0});
    leave_handler(self, before);
    self->ignores = ignores;
    if (errno != error && entry->sender != self && !rb_is_prebuilt(site))
        rb_warn(
            "the handler of SIG%s changes errno, which the code that it interrupts may be about "
            "to read; save it, and put it back",
            abbreviation(entry->info.si_signo));
}

static uint64_t deliverable(const struct rb_thread *thread) {
    return rb_pending_signals(thread) & ~thread->signals.blocked & ~thread->signals.awaited;
}

enum rb_interruption rb_take_signals(struct rb_thread *self, rb_site site) {
    enum rb_interruption interruption = RB_NO_HANDLER;
    for (uint64_t due; queue_length && (due = deliverable(self));) {
        struct pending entry = dequeue(self, due);
        int signal = entry.info.si_signo;
        if (rb_has_handler(signal)) {
            bool restarts = rb_signal_action(signal)->sa_flags & SA_RESTART;
            interruption = interruption ?: restarts ? RB_HANDLER_RESTARTS : RB_HANDLER_INTERRUPTS;
            handle(self, &entry, site);
        } else if (!rb_is_ignored(signal)) {
            act_by_default(signal, !entry.sender, site);
        }
    }
    return interruption;
}

enum rb_interruption rb_interrupt(struct rb_thread *self) {
    uint64_t due = deliverable(self);
    rb_site site = self->next.site;
    self->signals.is_due = false;
    rb_announce(self, RB_OP_OTHER, RB_SIGNAL_OBJECT(due ? (uint64_t)__builtin_ctzl(due) + 1 : 0),
                site);
    self->object = rb_object_at(self->address);
    rb_resume(self);
    if (self->cancellation.asynchronous)
        rb_test_cancel(self);
    return rb_take_signals(self, site);
}

/* ---- Sending them ---- */

static bool accepts(const struct rb_thread *thread, int signal) {
    return thread->next.state != RB_THREAD_FINISHED && thread != rb_threads.kernel &&
           (~thread->signals.blocked | thread->signals.awaited) & rb_signal_bit(signal);
}

/* Linux gives a signal for the process to the main thread if it can, and else to any that will take
 * it; but a profiler's to whichever is running. NULL if none will. */
static struct rb_thread *taker_of(struct rb_thread *sender, int signal) {
    for (uint32_t i = 0; !rb_controls_world() && i < rb_threads.count; i++)
        if (rb_threads.all[i]->signals.awaited & rb_signal_bit(signal))
            return rb_threads.all[i];
    struct rb_thread *first = rb_controls_world() ? rb_threads.main : sender;
    if (first && accepts(first, signal) &&
        !(sender && sender == rb_threads.kernel && (signal == SIGPROF || signal == SIGVTALRM)))
        return first;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rb_threads.count; i++)
        count += accepts(rb_threads.all[i], signal);
    uint32_t skip = sender ? rb_choose(sender, RB_CHOICE_WAITER, count) : 0;
    for (uint32_t i = 0; i < rb_threads.count; i++)
        if (accepts(rb_threads.all[i], signal) && skip-- == 0)
            return rb_threads.all[i];
    return NULL;
}

static bool is_merged(const struct rb_thread *receiver, int signal) {
    for (size_t i = 0; signal < FIRST_QUEUED_SIGNAL && i < queue_length; i++)
        if (queue[i].info.si_signo == signal && queue[i].receiver == receiver)
            return true;
    return false;
}

int rb_post_signal(struct rb_thread *sender, struct rb_thread *receiver, const siginfo_t *info) {
    int signal = info->si_signo;
    if (receiver && receiver->next.state == RB_THREAD_FINISHED)
        return 0;
    struct rb_thread *taker = receiver ?: taker_of(sender, signal);
    bool interrupts =
        taker && accepts(taker, signal) && !(taker->signals.awaited & rb_signal_bit(signal));
    if (interrupts && rb_is_ignored(signal))
        return 0;
    if (interrupts && sender && !rb_has_handler(signal))
        act_by_default(signal, false, sender->next.site);
    if (sender)
        rb_release(sender, order_of(signal));
    if (!is_merged(receiver, signal)) {
        if (queue_length == MAX_PENDING)
            return EAGAIN;
        queue[queue_length++] = (struct pending){*info, sender, receiver};
        note_change();
    }
    if (interrupts && taker != sender)
        rb_make_due(taker);
    return 0;
}

void rb_raise(struct rb_thread *self, int signal, rb_site site) {
    self->next.site = site;
    rb_post_signal(self, self, &(siginfo_t){.si_signo = signal, .si_code = SI_USER});
    rb_take_signals(self, site);
}
