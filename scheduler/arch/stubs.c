#include "scheduler/arch/stubs.h"
#include "scheduler/base/lifetime.h"

__asm__(".text\n"
        ".globl rb_syscall6, rb_syscall_return\n"
        ".hidden rb_syscall6, rb_syscall_return\n"
        ".type rb_syscall6, @function\n"
        "rb_syscall6:\n"
        "    .cfi_startproc\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    mov %rdx, %rsi\n"
        "    mov %rcx, %rdx\n"
        "    mov %r8, %r10\n"
        "    mov %r9, %r8\n"
        "    mov 8(%rsp), %r9\n"
        "    syscall\n"
        "rb_syscall_return:\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size rb_syscall6, . - rb_syscall6\n"
        /* Unwinders know a signal's frame by this very code, and by its having no description. */
        ".globl rb_signal_return, rb_own_calls_end\n"
        ".hidden rb_signal_return, rb_own_calls_end\n"
        "    nop\n"
        "rb_signal_return:\n"
        "    movq $15, %rax\n"
        "    syscall\n"
        "    ud2\n"
        "rb_own_calls_end:\n");

/* Calls %r11, and jumps to its result. %rax counts a variadic call's vector arguments. */
__asm__(".text\n"
        ".globl rb_detour\n"
        ".hidden rb_detour\n"
        ".type rb_detour, @function\n"
        "rb_detour:\n"
        "    .cfi_startproc\n"
        "    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax\n"
        "    push %\\register\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .endr\n"
        "    mov 56(%rsp), %rsi\n"
        "    call *%r11\n"
        "    mov %rax, %r11\n"
        "    .irp register, rax, r9, r8, rcx, rdx, rsi, rdi\n"
        "    pop %\\register\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    .endr\n"
        "    jmp *%r11\n"
        "    .cfi_endproc\n"
        ".size rb_detour, . - rb_detour\n");

__asm__(".text\n"
        ".globl rb_call_with\n"
        ".hidden rb_call_with\n"
        ".type rb_call_with, @function\n"
        "rb_call_with:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdi, %r11\n"
        "    mov %rdx, %rax\n"
        "    cmp $6, %rsi\n"
        "    jbe 2f\n"
        "    test $1, %sil\n" /* The stack must stay aligned to 16 bytes. */
        "    jz 1f\n"
        "    push %rax\n"
        "1:  dec %rsi\n"
        "    push (%rax, %rsi, 8)\n"
        "    cmp $6, %rsi\n"
        "    ja 1b\n"
        "2:  mov (%rax), %rdi\n"
        "    mov 8(%rax), %rsi\n"
        "    mov 16(%rax), %rdx\n"
        "    mov 24(%rax), %rcx\n"
        "    mov 32(%rax), %r8\n"
        "    mov 40(%rax), %r9\n"
        "    call *%r11\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size rb_call_with, . - rb_call_with\n");

RB_TABLE void *rb_relay_targets[RB_RELAYS];
bool rb_was_relayed;
_Static_assert(RB_RELAYS == 4096 && RB_RELAY_SIZE == 16, "the assembly has these numbers");

__asm__(".text\n"
        ".balign 16\n"
        ".globl rb_relays\n"
        ".hidden rb_relays\n"
        ".type rb_relays, @function\n"
        "rb_relays:\n"
        "    .cfi_startproc\n"
        "    .set .Lrelay, 0\n"
        "    .rept 4096\n"
        "    movb $1, rb_was_relayed(%rip)\n"
        "    jmp *rb_relay_targets + 8 * .Lrelay(%rip)\n"
        "    .balign 16\n"
        "    .set .Lrelay, .Lrelay + 1\n"
        "    .endr\n"
        "    .cfi_endproc\n"
        ".size rb_relays, . - rb_relays\n");

static void write_branch(void *function, uintptr_t target, uint8_t through_r11) {
    struct __attribute__((packed)) {
        uint8_t move_to_r11[2];
        uint32_t target;
        uint8_t branch[3];
    } code = {{0x41, 0xbb}, (uint32_t)target, {0x41, 0xff, through_r11}};
    __builtin_memcpy(function, &code, sizeof code);
}

void rb_write_jump(void *function, uintptr_t target) {
    write_branch(function, target, 0xe3);
}

void rb_write_call(void *function, uintptr_t target) {
    write_branch(function, target, 0xd3);
}
