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

/* ---- slot.c ----
 * A slot is the memory of one thread, at a fixed address. From the top down, as glibc lays out a
 * stack that it is given:
 *
 *   control block | thread-local storage | the carrier's frames | the program's stack | a gap */

/* Call it on the process's first thread, before any library's constructor. */
void rb_slots_init(void);

/* Maps the slot for a stack of at least `stack_size`, and returns the size that it has. */
size_t rb_slot_prepare(uint32_t slot, size_t stack_size);
size_t rb_main_stack_size(void);

/* All of it, from the bottom of the stack to the top of the control block. */
struct rb_extent rb_slot_memory(uint32_t slot, size_t stack_size);
uintptr_t rb_slot_stack_top(uint32_t slot);
uintptr_t rb_slot_handle(uint32_t slot);
/* RB_NONE if the address is in no slot. */
uint32_t rb_slot_at(uintptr_t address);

/* Lets the calling real thread report the overflow of its stack. The process's first has the slot
 * RB_NONE. */
void rb_use_signal_stack(uint32_t slot);

#endif
