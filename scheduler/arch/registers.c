#include "scheduler/arch/registers.h"

#include "scheduler/arch/stubs.h"
#include "scheduler/base/system.h"

enum {
    HAS_RESTORER = 0x04000000,
    RED_ZONE = 128,
    VECTOR_ALIGNMENT = 64,
    TRAP_FLAG = 0x100,
    ARITHMETIC_FLAGS = 0xcd5,
    /* The kernel's note of how much vector state follows lies here in what FXSAVE writes. */
    STATE_NOTE = 464
};

void rb_undo_call(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
    registers[REG_RSP] += (greg_t)sizeof(greg_t);
}

void rb_get_system_call_arguments(const ucontext_t *context, long arguments[6]) {
    static const int registers[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    for (size_t i = 0; i < RB_COUNT(registers); i++)
        arguments[i] = context->uc_mcontext.gregs[registers[i]];
}

void rb_set_system_call_result(ucontext_t *context, long result) {
    context->uc_mcontext.gregs[REG_RAX] = result;
}

bool rb_is_at_system_call(const ucontext_t *context, long number) {
    const uint8_t *code = (const uint8_t *)rb_interrupted_address(context);
    return context->uc_mcontext.gregs[REG_RAX] == number && code[0] == 0x0f && code[1] == 0x05;
}

void rb_skip_system_call(ucontext_t *context) {
    rb_set_system_call_result(context, 0);
    context->uc_mcontext.gregs[REG_RIP] += RB_SYSTEM_CALL_SIZE;
}

void rb_repeat_system_call(ucontext_t *context) {
    context->uc_mcontext.gregs[REG_RIP] -= RB_SYSTEM_CALL_SIZE;
}

void rb_install_handler(int signal, rb_signal_handler *handler, int flags) {
    const uintptr_t action[] = {(uintptr_t)handler, (unsigned)flags | HAS_RESTORER,
                                (uintptr_t)rb_signal_return, 0};
    rb_syscall(SYS_rt_sigaction, signal, action, NULL, sizeof(uint64_t));
}

/* The kernel's frame is the return address, the context, the information and the vectors. */
void rb_move_handler(rb_signal_handler *handler, siginfo_t *info, ucontext_t *context,
                     uintptr_t top) {
    char *frame = (char *)context - sizeof(void *);
    char *vectors = (char *)context->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes *note = (void *)(vectors + STATE_NOTE);
    size_t size = note->magic1 == FP_XSTATE_MAGIC1 ? note->extended_size : sizeof(struct _fpstate);
    top = top ?: rb_interrupted_stack(context) - RED_ZONE;
    ptrdiff_t shift = (char *)rb_round_down(top - size, VECTOR_ALIGNMENT) - vectors;
    context->uc_mcontext.fpregs = (void *)(vectors + shift);
    memcpy(frame + shift, frame, (size_t)(vectors - frame) + size);
    __asm__ volatile("mov %0, %%rsp; jmp *%1"
                     :
                     : "r"(frame + shift), "r"(handler), "D"(info->si_signo),
                       "S"((char *)info + shift), "d"((char *)context + shift)
                     : "memory");
    __builtin_unreachable();
}

static bool takes_input(const uint8_t *code) {
    while (*code == 0x66 || *code == 0xf3 || (*code & 0xf0) == 0x40)
        code++;
    if (code[0] != 0x0f)
        return code[0] == 0xcd;
    return code[1] == 0x05 || code[1] == 0x31 || code[1] == 0x01 || code[1] == 0xa2 ||
           (code[1] == 0xc7 && code[2] >= 0xf0);
}

bool rb_single_step(ucontext_t *context) {
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    return !takes_input((const uint8_t *)rb_interrupted_address(context));
}

static size_t vector_size(const ucontext_t *context) {
    const struct _fpx_sw_bytes *note = (void *)((char *)context->uc_mcontext.fpregs + STATE_NOTE);
    return note->magic1 == FP_XSTATE_MAGIC1
               ? RB_MIN(note->xstate_size, sizeof(struct rb_registers){0}.vectors)
               : STATE_NOTE;
}

void rb_save_registers(struct rb_registers *saved, const ucontext_t *context) {
    memcpy(saved->general, context->uc_mcontext.gregs, sizeof saved->general);
    memcpy(saved->vectors, context->uc_mcontext.fpregs, vector_size(context));
}

/* The general registers come first, up to the instruction pointer. */
bool rb_has_registers(const ucontext_t *context, const struct rb_registers *saved) {
    const greg_t *now = context->uc_mcontext.gregs;
    return memcmp(now, saved->general, (REG_RIP + 1) * sizeof *now) == 0 &&
           ((now[REG_EFL] ^ saved->general[REG_EFL]) & ARITHMETIC_FLAGS) == 0 &&
           memcmp(context->uc_mcontext.fpregs, saved->vectors, vector_size(context)) == 0;
}
