/* A thread that a signal has interrupted: its registers, and the instruction that it is at. */
#ifndef RB_ARCH_REGISTERS_H
#define RB_ARCH_REGISTERS_H

#include "scheduler/base/base.h"

#include <signal.h>
#include <ucontext.h>

static inline uintptr_t rb_interrupted_address(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t rb_interrupted_stack(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

/* Moves a thread that has just made a call back into the calling instruction. */
void rb_undo_call(ucontext_t *context);

/* Of the system call that has trapped, or that the thread is about to make. */
void rb_get_system_call_arguments(const ucontext_t *context, long arguments[6]);
void rb_set_system_call_result(ucontext_t *context, long result);
bool rb_is_at_system_call(const ucontext_t *context, long number);
void rb_skip_system_call(ucontext_t *context);
/* Sets the thread back, so that it makes the call that has trapped again. */
void rb_repeat_system_call(ucontext_t *context);

typedef void rb_signal_handler(int signal, siginfo_t *info, void *context);

/* sigaction, past the C library and any sanitizer. */
void rb_install_handler(int signal, rb_signal_handler *handler, int flags);

/* Leaves the running handler for another, as if the kernel had called that one on the stack below
 * `top`. If `top` is 0, that is the interrupted thread's own. */
__attribute__((noreturn)) void rb_move_handler(rb_signal_handler *handler, siginfo_t *info,
                                               ucontext_t *context, uintptr_t top);

/* Makes the thread trap after one instruction. Returns false if that one is a system call, or reads
 * the time, the CPU's number or randomness. */
bool rb_single_step(ucontext_t *context);

struct rb_registers {
    gregset_t general;
    char vectors[16 * 1024];
};
void rb_save_registers(struct rb_registers *saved, const ucontext_t *context);
bool rb_has_registers(const ucontext_t *context, const struct rb_registers *saved);

/* The hint in a spin loop, and an instruction of its size that does nothing. */
enum { RB_SYSTEM_CALL_SIZE = 2, RB_PAUSE_SIZE = 2 };
#define RB_PAUSE_CODE "\xf3\x90"
#define RB_NO_OP_CODE "\x66\x90"

#endif
