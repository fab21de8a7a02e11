/* Signals under a schedule are emulated: the kernel hears nothing of the program's handlers and
 * masks, so they can neither disturb racebench's own nor outlast a restore. */
#ifndef RB_INTERCEPT_PROCESS_SIGNAL_H
#define RB_INTERCEPT_PROCESS_SIGNAL_H

#include "scheduler/intercept/intercept.h"

#include <signal.h>

/* Sets of signals are one word, as in the kernel. */
static inline uint64_t rb_signal_bit(int signal) {
    return UINT64_C(1) << (signal - 1);
}

#define RB_SIGNALS_OF_GLIBC (rb_signal_bit(32) | rb_signal_bit(33))

static inline uint64_t rb_signal_word(const sigset_t *set) {
    return set->__val[0] & ~(rb_signal_bit(SIGKILL) | rb_signal_bit(SIGSTOP) | RB_SIGNALS_OF_GLIBC);
}

/* With this one a schedule is interrupted, to end it or to see whether it hangs. */
enum { RB_QUESTION_SIGNAL = 62 };

/* Whether racebench handles the signal, so that the program must not change that, or block it. */
static inline bool rb_owns_signal(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS ||
           signal == RB_QUESTION_SIGNAL;
}

/* ---- signal_action.c ---- */

/* What the program has asked for. */
struct sigaction *rb_signal_action(int signal);
bool rb_has_handler(int signal);
bool rb_is_ignored(int signal);

/* Sets the running thread's mask, and takes the signals that it no longer blocks. */
void rb_set_signal_mask(uint64_t mask, rb_site site);

/* The stack that the running thread has given to sigaltstack. */
const stack_t *rb_alternate_stack(void);

/* In a child process: gives the program's actions and this mask to the kernel. */
void rb_signals_become_real(uint64_t mask);

/* ---- signal_queue.c: pending signals, and their delivery ---- */

/* Makes a signal pending, as part of the running event, and has a thread interrupted for it.
 * `sender` is NULL for another process, and `receiver` for this process as a whole. The sender
 * itself must then call rb_take_signals. Returns 0 or an error number. */
int rb_post_signal(struct rb_thread *sender, struct rb_thread *receiver, const siginfo_t *info);

/* Those that the thread could take if it blocked none; or with NULL, those that any could. */
uint64_t rb_pending_signals(const struct rb_thread *thread);
/* Removes the first of `signals`, which are pending for the thread. */
siginfo_t rb_dequeue_signal(struct rb_thread *self, uint64_t signals);
void rb_discard_signals(uint64_t signals);
/* If intercept/io sets it, it is called whenever the pending signals have changed. */
extern void (*rb_on_pending_change)(void);

/* Takes the pending signals that the thread does not block. */
enum rb_interruption rb_take_signals(struct rb_thread *self, rb_site site);

/* Sends the thread a signal as part of the event that is running, as a broken pipe does. */
void rb_raise(struct rb_thread *self, int signal, rb_site site);

/* A fault, as a finding would tell of it. */
struct rb_fault_note {
    int signal;
    rb_site site;
    uint32_t context;
    const char *role;
    char message[96];
};
__attribute__((noreturn)) void rb_crash(const struct rb_fault_note *fault);
void rb_run_fault_handler(struct rb_fault_note *fault, siginfo_t *info, void *context);

/* The process is about to end badly. If that is in the handler of a fault, as in one that prints a
 * backtrace, the fault is reported instead. `status` is what its parent's wait will give. */
void rb_prepare_to_die(int status);

/* A thread allocates or frees in the handler of a signal that could have come inside malloc. */
__attribute__((noreturn)) void rb_fail_in_handler(struct rb_thread *self, const char *verb,
                                                  rb_site site);

/* ---- signal_send.c ---- */

rb_handler rb_kill, rb_tgkill;

/* ---- signal_wait.c ---- */

/* Around a wait whose mask is set in one step with it, as ppoll's is. `mask` may be NULL. */
uint64_t rb_begin_masked_wait(struct rb_thread *self, const sigset_t *mask);
void rb_end_masked_wait(struct rb_thread *self, uint64_t usual, rb_site site);

#endif
