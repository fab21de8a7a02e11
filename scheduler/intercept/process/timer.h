/* Timers that send signals, on virtual time, and the thread that sends them. */
#ifndef RB_INTERCEPT_PROCESS_TIMER_H
#define RB_INTERCEPT_PROCESS_TIMER_H

#include "scheduler/intercept/intercept.h"

/* When a timer next has something to do, or RB_FOREVER. Those on CPU time have no such deadline. */
uint64_t rb_next_timer(void);
bool rb_is_cpu_timer_due(void);
void rb_send_timers_signals(struct rb_thread *self);

/* Any signal has been taken or discarded. If it is a timer's, this counts its overruns. */
void rb_timer_signal_left_queue(siginfo_t *info);

/* In a child of fork, which inherits none. */
void rb_delete_timers(void);
/* After the snapshot, for those that were set before it. */
void rb_resume_timers(struct rb_thread *self);

/* ---- kernel_thread.c ----
 * What the kernel does of its own accord is done by one more thread, so that it is scheduled,
 * recorded and replayed like any other event. It exists only if there are timers or children. */

/* Does nothing if it exists. */
void rb_start_kernel_thread(struct rb_thread *self, rb_site site);

/* Call it when rb_next_timer may have changed. */
void rb_recheck_timers(void);

/* Has the kernel thread run `errand` as its next event. */
void rb_give_kernel_errand(void (*errand)(struct rb_thread *kernel));

#endif
