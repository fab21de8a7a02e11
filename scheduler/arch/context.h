/* Switching stacks on x86-64. A context is a stack pointer, with the saved registers beneath it. */
#ifndef RB_ARCH_CONTEXT_H
#define RB_ARCH_CONTEXT_H

#include "scheduler/base/base.h"

/* A context that will call `entry(argument)`, which must not return, on the stack below `top`. */
void *rb_context_make(uintptr_t top, void (*entry)(void *), void *argument);

/* Saves the caller in `*from` and resumes `to`. */
void rb_context_switch(void **from, void *to);

RB_INLINE uintptr_t rb_stack_pointer(void) {
    uintptr_t pointer;
    __asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
}

/* The registers that a function keeps for its caller, as DWARF numbers them. */
#define RB_KEPT_REGISTERS 3, 6, 12, 13, 14, 15

/* rr's software counter sees only conditional jumps of this form, and needs one in every loop. */
RB_INLINE void rb_tick_for_rr(void) {
    __asm__ volatile(".byte 0x0f, 0x84, 0, 0, 0, 0");
}

/* Whether this kernel allows rb_set_thread_pointer. */
bool rb_fibers_work(void);

/* Points the thread register at a control block, and so at its thread-local storage. */
RB_INLINE void rb_set_thread_pointer(uintptr_t control_block) {
    __asm__ volatile("wrfsbase %0" : : "r"(control_block) : "memory");
}

#endif
