/* The kernel and the C library, past our own interceptors. */
#ifndef RB_CORE_SYSTEM_H
#define RB_CORE_SYSTEM_H

#include "scheduler/core/base.h"

#include <sys/syscall.h>

/* Returns the result or a negated errno, and leaves errno alone. Restore isolation trusts calls
 * that come from here, so their effects must not outlast a schedule unless they are meant to. */
long rb_syscall6(long number, long a, long b, long c, long d, long e, long f);
extern const char rb_syscall_return[];
#define RB_SYSCALL_ARGUMENTS(number, a, b, c, d, e, f, ...)                                        \
    (number), (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)
#define rb_syscall(...) rb_syscall6(RB_SYSCALL_ARGUMENTS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0))

__attribute__((noreturn)) void rb_exit_process(int status);

/* Maps zeroed private memory at exactly this address, or refuses the program. */
void *rb_map_at(uintptr_t address, size_t size);

/* Zeroed memory that restore isolation leaves alone; `shared` memory also outlives a fork. Call it
 * before the snapshot, or once in a process. */
void *rb_reserve(size_t size, bool shared);

struct rb_real {
    const char *name;
    void *function;
};

void *rb_real_resolve(struct rb_real *real);
/* Resolves every RB_REAL now, so that no schedule has to. */
void rb_real_resolve_all(void);

/* The definition that ours hides. RB_REAL_AS is for a function whose symbol is not its name. */
#define RB_REAL(function) RB_REAL_AS(#function, function)
#define RB_REAL_AS(symbol, ours)                                                                   \
    ({                                                                                             \
        static struct rb_real real_ __attribute__((section("rb_real"), used)) = {symbol, NULL};    \
        (__typeof__(&(ours)))(real_.function ? real_.function : rb_real_resolve(&real_));          \
    })

#endif
