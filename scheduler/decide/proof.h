/* A short cut to the verdict `livelock`, which otherwise takes millions of rounds.
 *
 * When only spinners can run, they make two *passes*, in which each goes round its loop and back to
 * where it was. If each has come back to the same registers without asking anything of the world
 * (cycle.c), and all the program's memory is the same after both, they will do the same for ever.
 * One thread's loop proves nothing by itself, since another may yet end it. */
#ifndef RB_DECIDE_PROOF_H
#define RB_DECIDE_PROOF_H

#include "scheduler/core/thread.h"

/* For when no thread is runnable. Begins a proof if one is due, and reports the livelock if one is
 * complete. Returns the spinner or sleeper that a proof needs to run next, or NULL. */
struct rb_thread *rb_pursue_proof(void);

#endif
