/* How a thread is run. A schedule is the same on every carrier, down to its addresses. */
#ifndef RB_CARRIER_CARRIER_H
#define RB_CARRIER_CARRIER_H

#include "scheduler/base/base.h"

#include <stdatomic.h>

/* A thread, as far as its carrier knows it. Main's slot is 0. */
struct rb_carrier_state {
    void *context; /* a fiber's, while it is not running; a real thread's way out */
    uintptr_t handle;
    uint32_t slot;
    size_t stack_size;
    void (*entry)(void); /* does not return */
    atomic_int baton;
    int kernel_id; /* of the real thread that carries it, or 0 if all share one */
};

struct rb_carrier {
    /* Runs main, in place of the caller. */
    void (*run_main)(struct rb_carrier_state *main);
    /* Makes `thread` call its entry when it is first switched to. */
    void (*start)(struct rb_carrier_state *thread);
    /* Runs `to`, and returns when something switches back to `from`, the caller. */
    void (*switch_to)(struct rb_carrier_state *from, struct rb_carrier_state *to);
    /* Optional: gives up the slot of a thread that has finished and switched away. */
    void (*release)(struct rb_carrier_state *thread);
    /* Optional: shows the thread's name to debuggers. */
    void (*rename)(struct rb_carrier_state *thread, const char *name);
};

extern const struct rb_carrier rb_fiber_carrier;
extern const struct rb_carrier rb_baton_carrier;

#endif
