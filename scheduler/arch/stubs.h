/* Functions that must leave the stack and the registers as their caller set them. */
#ifndef RB_ARCH_STUBS_H
#define RB_ARCH_STUBS_H

#include "scheduler/base/base.h"

/* `binding` is "weak" or "globl". */
#define RB_STUB(binding, symbol, code)                                                             \
    __asm__(".pushsection .text\n." binding " " #symbol "\n"                                       \
            ".type " #symbol ", @function\n" #symbol ": " code "\n"                                \
            ".size " #symbol ", . - " #symbol "\n.popsection")

#define RB_JUMP_TO(function) "jmp " #function

/* Calls `chooser(first_argument, return_address)`, and jumps to the function that it returns. */
#define RB_JUMP_BY(chooser) "mov $" #chooser ", %r11d; jmp rb_detour"
void rb_detour(void);

/* Where a signal's handler returns to. All of the library's own system calls are made between
 * rb_syscall6 and rb_own_calls_end. */
void rb_signal_return(void);
extern const char rb_own_calls_end[];

/* Overwrites the start of a function with a jump to `target`, or a call of it, which lies in the
 * low 4 GiB. That takes 9 bytes: no function that makes a system call is shorter, and any other is
 * padded to 16. */
void rb_write_jump(void *function, uintptr_t target);
void rb_write_call(void *function, uintptr_t target);

/* Calls a function that takes `count` pointers. It reads 6 from `arguments` at least. */
void rb_call_with(void *function, size_t count, void *const *arguments);

/* Relay number `i` sets rb_was_relayed, and jumps to rb_relay_targets[i]. */
enum { RB_RELAYS = 4096, RB_RELAY_SIZE = 16 };
extern const char rb_relays[RB_RELAYS][RB_RELAY_SIZE];
extern void *rb_relay_targets[RB_RELAYS];
extern bool rb_was_relayed;

/* Whether a relocation of this type fills a word through which a file calls a function; and
 * whether that is all that it does with the word. */
#define RB_IS_ONLY_CALLED(type) ((type) == R_X86_64_JUMP_SLOT)
#define RB_IS_CALL_SLOT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)

/* The instruction that makes the futex's number a function's first argument. */
#define RB_FUTEX_ARGUMENT_CODE "\xbf\xca\0\0\0"

#endif
