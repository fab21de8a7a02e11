/* A schedule that is stopped from outside, at any instruction. */
#ifndef RB_WORKER_HANG_H
#define RB_WORKER_HANG_H

#include "scheduler/base/base.h"

#include <signal.h>
#include <ucontext.h>

enum { RB_HANG_CHECK_NS = 200000000 };

void rb_hang_init(void);

/* Call it in each new process that runs schedules. It is then checked while it computes; the
 * supervisor sees to it while it sleeps. */
void rb_watch_for_hangs(void);

/* Once there are unseen waits, many *glances* come between two checks, and look only for those. */
void rb_set_hang_timer(void);

/* Whether the schedule of this phase has made no event since the last call. */
bool rb_stands_still(unsigned phase);

/* Ends the schedule with a timeout that says where its running thread is, unless it
 * `has_worked` and is cut. */
__attribute__((noreturn)) void rb_report_timeout(const ucontext_t *context, bool has_worked);

/* Does so only if the running thread is sure never to reach another event. */
void rb_check_for_hang(siginfo_t *info, ucontext_t *context, unsigned phase);

/* ---- probe.c ----
 * Tells an endless loop from a long computation, by proof: a copy of the process single-steps the
 * thread until its registers and all memory are as they were, with no input from outside. */

void rb_probe_init(void);

enum rb_probe_result {
    RB_PROBE_ENDLESS,
    RB_PROBE_UNPROVED,
    RB_PROBE_STEPPING /* the caller is the copy, and must return from its signal handler */
};

/* Call it in a signal handler, which has interrupted the thread at `context`. */
enum rb_probe_result rb_probe(ucontext_t *context);

/* In the copy, deals with a trap or a fault. Elsewhere it returns false. */
bool rb_probe_takes(int signal, uintptr_t address, ucontext_t *context);

/* ---- unseen_wait.c ---- */

void rb_unseen_waits_init(void);

/* Whether any schedule of this worker has met one, and whether that was about here. */
bool rb_has_unseen_waits(void);
bool rb_is_at_unseen_wait(uintptr_t address);

/* The interrupted thread is in an endless loop. Returns unless that is a wait for its team. */
void rb_offer_unseen_wait(siginfo_t *info, ucontext_t *context);

/* ---- pause.c ----
 * A prebuilt library's bounded spin always runs to its end, since no other thread gets a turn in
 * it, and nearly all of that time goes to the pause instruction. Taking the instruction out changes
 * no schedule, so it is done whenever a sample happens to find one. */

void rb_pauses_init(void);

/* Whether a thread that was interrupted at `address` seems to be at a prebuilt library's pause. */
bool rb_is_near_pause(uintptr_t address);

/* An instruction begins at `address`. If it is a pause, all the worker's processes will know. */
void rb_note_instruction(uintptr_t address);

/* Turns those that are known into no-ops in this process, and warns of their libraries. */
void rb_remove_pauses(void);

#endif
