#include "scheduler/arch/context.h"

#include <asm/hwcap2.h>
#include <sys/auxv.h>

/* What rb_context_switch pushes, lowest address first. */
struct saved {
    uint32_t sse_control;
    uint16_t x87_control;
    uint16_t x87_status;
    uintptr_t r15, r14, r13, r12, rbx, rbp;
    void (*resume)(void);
};

void rb_context_begin(void);

/* Loading a rounding mode or the flags of exceptions is slow, and threads seldom differ in them, so
 * they are compared first. The x87's flags can be set only with its whole environment. */
__asm__(".text\n"
        ".globl rb_context_switch, rb_context_begin\n"
        ".hidden rb_context_switch, rb_context_begin\n"
        ".type rb_context_switch, @function\n"
        "rb_context_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    push $0\n"
        "    stmxcsr (%rsp)\n"
        "    fnstcw 4(%rsp)\n"
        "    fnstsw 6(%rsp)\n"
        "    mov (%rsp), %eax\n"
        "    movzwl 4(%rsp), %edx\n"
        "    movzbl 6(%rsp), %ecx\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    cmp (%rsp), %eax\n"
        "    je 1f\n"
        "    ldmxcsr (%rsp)\n"
        "1:  xor 4(%rsp), %dx\n"
        "    xor 6(%rsp), %cl\n"
        "    or %ecx, %edx\n"
        "    je 2f\n"
        "    fnstenv -32(%rsp)\n"
        "    movzwl 4(%rsp), %edx\n"
        "    movzbl 6(%rsp), %ecx\n"
        "    mov %dx, -32(%rsp)\n"
        "    mov %cl, -28(%rsp)\n"
        "    fldenv -32(%rsp)\n"
        "2:  pop %rax\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".size rb_context_switch, . - rb_context_switch\n"
        ".type rb_context_begin, @function\n"
        "    nop\n"
        "rb_context_begin:\n"
        "    .cfi_startproc\n"
        "    .cfi_undefined rip\n"
        "    mov %r13, %rdi\n"
        "    call *%r12\n"
        "    ud2\n"
        "    .cfi_endproc\n"
        ".size rb_context_begin, . - rb_context_begin\n");

void *rb_context_make(uintptr_t top, void (*entry)(void *), void *argument) {
    struct saved *saved = (struct saved *)rb_round_down(top, 16) - 1;
    *saved = (struct saved){
        .r12 = (uintptr_t)entry, .r13 = (uintptr_t)argument, .resume = rb_context_begin};
    /* A new thread inherits its creator's floating-point environment. */
    __asm__("stmxcsr %0; fnstcw %1; fnstsw %2"
            : "=m"(saved->sse_control), "=m"(saved->x87_control), "=m"(saved->x87_status));
    return saved;
}

bool rb_fibers_work(void) {
    return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}
