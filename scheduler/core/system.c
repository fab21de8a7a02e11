#include "scheduler/core/system.h"

#include "scheduler/core/layout.h"
#include "scheduler/report/channel.h"
#include "scheduler/tsan/tsan.h"

#include <dlfcn.h>
#include <sys/mman.h>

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
        ".size rb_syscall6, . - rb_syscall6\n");

void rb_exit_process(int status) {
    for (;;)
        rb_syscall(SYS_exit_group, status);
}

static void *map(uintptr_t address, size_t size, int sharing) {
    long result = rb_syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                             sharing | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1);
    if ((uintptr_t)result != address)
        rb_refuse("cannot reserve %zu MiB of addresses at %#lx (%s); racebench needs "
                  "'ulimit -v unlimited', and a kernel that overcommits memory",
                  size >> 20, address, result < 0 ? strerrordesc_np((int)-result) : "taken");
    rb_syscall(SYS_madvise, address, size, size >= RB_GIB ? MADV_DONTDUMP : MADV_NORMAL);
    return (void *)address;
}

void *rb_map_at(uintptr_t address, size_t size) {
    return map(address, size, MAP_PRIVATE);
}

void *rb_reserve(size_t size, bool shared) {
    static uintptr_t next = RB_RESERVED_BASE;
    void *memory = map(next, size, shared ? MAP_SHARED : MAP_PRIVATE);
    /* The odd gap guards the memory, and spreads first pages over the sets of the TLB. */
    next += rb_round_up(size, RB_PAGE) + 3UL * RB_PAGE;
    return memory;
}

void *rb_real_resolve(struct rb_real *real) {
    if (RB_TSAN && (real->function = rb_tsan_interceptor(real->name)))
        return real->function;
    real->function = dlsym(RTLD_NEXT, real->name);
    /* Before glibc 2.36, dlsym finds the condition variables of 2002. */
    if (strncmp(real->name, "pthread_cond_", strlen("pthread_cond_")) == 0 &&
        real->function == dlvsym(RTLD_NEXT, real->name, "GLIBC_2.2.5"))
        real->function = dlvsym(RTLD_NEXT, real->name, "GLIBC_2.3.2");
    return real->function;
}

extern struct rb_real reals_start[] __asm__("__start_rb_real") __attribute__((weak));
extern struct rb_real reals_end[] __asm__("__stop_rb_real") __attribute__((weak));

void rb_real_resolve_all(void) {
    for (struct rb_real *real = reals_start; real != reals_end; real++)
        rb_real_resolve(real);
    dlerror(); /* A C program has no C++ library, and must not hear of that. */
}
