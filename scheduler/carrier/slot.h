/* A slot is the memory of one thread, at a fixed address. From the top down, as glibc lays out a
 * stack that it is given:
 *
 *   control block | thread-local storage | the carrier's frames | the program's stack | a gap
 */
#ifndef RB_CARRIER_SLOT_H
#define RB_CARRIER_SLOT_H

#include "scheduler/carrier/context.h"

/* Call it on the process's first thread, before any library's constructor. */
void rb_slots_init(void);

/* Maps the slot for a stack of at least `stack_size`, and returns the size that it has. */
size_t rb_slot_prepare(uint32_t slot, size_t stack_size);
size_t rb_main_stack_size(void);

/* All of it, from the bottom of the stack to the top of the control block. */
struct rb_extent rb_slot_memory(uint32_t slot, size_t stack_size);
uintptr_t rb_slot_stack_top(uint32_t slot);
/* The control block: the thread's pthread_t and its thread pointer. */
uintptr_t rb_slot_handle(uint32_t slot);
/* The control block and the thread-local storage. */
struct rb_extent rb_slot_thread_data(uint32_t slot);
/* RB_NONE if the address is in no slot. */
uint32_t rb_slot_at(uintptr_t address);

/* Builds a control block and thread-local storage as pthread_create would. */
void rb_slot_furnish(uint32_t slot);

/* Gives the calling thread the thread-local values that constructors left on the first thread. */
void rb_slot_inherit_first_thread(void);
uintptr_t rb_first_thread_handle(void);

/* The kernel notes a real thread's CPU here whenever it moves, and kills a thread if it cannot. */
struct rb_extent rb_pages_that_kernel_writes(uintptr_t handle);

#endif
