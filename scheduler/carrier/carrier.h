/* How a thread is run. A schedule is the same on every carrier, down to its addresses. */
#ifndef RB_CARRIER_CARRIER_H
#define RB_CARRIER_CARRIER_H

#include "scheduler/core/base.h"

#include <stdatomic.h>

struct rb_thread;

/* A carrier's part of a thread. */
struct rb_seat {
    void *context; /* a fiber's, while it is not running; a real thread's way out */
    uintptr_t thread_pointer;
    uint32_t slot;
    bool retired;
    size_t stack_size;
    void (*entry)(struct rb_thread *self); /* does not return */
    atomic_int baton;
    int kernel_id; /* of the real thread that carries it, or 0 if all share one */
};

struct rb_carrier {
    /* Runs main, in place of the caller. */
    void (*run_main)(struct rb_thread *main);
    /* Makes `thread` call its entry when it is first switched to. */
    void (*start)(struct rb_thread *thread);
    /* Runs `to`, and returns when something switches back to `from`, the caller. */
    void (*switch_to)(struct rb_thread *from, struct rb_thread *to);
    /* Gives up the slot of a thread that has finished and switched away. */
    void (*release)(struct rb_thread *thread);
    /* Shows the thread's name to debuggers. */
    void (*rename)(struct rb_thread *thread);
};

extern const struct rb_carrier rb_fiber_carrier;
extern const struct rb_carrier rb_baton_carrier;
extern const struct rb_carrier *rb_carrier;

/* Whether this kernel lets a fiber switch thread-local storage. */
bool rb_fibers_work(void);

#endif
