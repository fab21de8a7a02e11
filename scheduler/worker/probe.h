/* Tells an endless loop from a long computation, by proof: a copy of the process single-steps the
 * thread until its registers and all memory are as they were, with no input from outside. */
#ifndef RB_WORKER_PROBE_H
#define RB_WORKER_PROBE_H

#include "scheduler/base/base.h"

#include <ucontext.h>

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

#endif
