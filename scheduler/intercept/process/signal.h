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

/* With this one the supervisor interrupts a schedule. */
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

/* Sets the running thread's mask, and takes the signals that it no longer blocks. */
void rb_set_signal_mask(uint64_t mask, rb_site site);

/* In a child process: gives the program's actions and this mask to the kernel. */
void rb_signals_become_real(uint64_t mask);

/* ---- signal_send.c ---- */

rb_handler rb_kill, rb_tgkill;

/* Takes the pending signals that the thread does not block. Returns whether a handler ran. */
bool rb_take_signals(struct rb_thread *self, rb_site site);

/* A new action that ignores the signal discards it wherever it is pending. */
void rb_discard_if_ignored(int signal);

/* Sends the thread a signal as part of the event that is running, as a broken pipe does. */
void rb_raise(struct rb_thread *self, int signal, rb_site site);

/* Sends the process SIGALRM at `deadline`, and every `period` after it unless that is 0. */
extern struct rb_alarm {
    uint64_t deadline; /* RB_FOREVER: never */
    uint64_t period;
} rb_alarm;
void rb_set_alarm(struct rb_thread *self, struct rb_alarm alarm, rb_site site);

#endif
