#include "scheduler/arch/registers.h"

#include <signal.h>

enum {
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
