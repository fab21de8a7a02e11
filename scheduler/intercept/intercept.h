/* What interceptors share. Each has one shape:
 *
 *     struct rb_thread *self = rb_self;
 *     if (!self)
 *         return RB_REAL(function)(arguments);     not controlled: pass the call on
 *     rb_step(self, op, object, RB_CALLER);         wait for the event's turn
 *     ...                                           do it, and tell the detectors
 */
#ifndef RB_INTERCEPT_INTERCEPT_H
#define RB_INTERCEPT_INTERCEPT_H

#include "scheduler/core/step.h"
#include "scheduler/core/system.h"

#include <errno.h>

/* Weak, so that a program may define the same function, as it could without racebench. But
 * ThreadSanitizer's interceptors are weak too, and are linked first. */
#if RB_TSAN
#define RB_INTERCEPTOR RB_EXPORT
#define RB_ASM_INTERCEPTOR ".globl "
#else
#define RB_INTERCEPTOR RB_EXPORT __attribute__((weak))
#define RB_ASM_INTERCEPTOR ".weak "
#endif

/* Defines a function whose symbol is no name that C code should declare. */
#define RB_DEFINE_AS(symbol, type, name, ...)                                                      \
    RB_INTERCEPTOR type name(__VA_ARGS__) __asm__(symbol);                                         \
    type name(__VA_ARGS__)

/* Defines a function that -fsanitize=thread calls. */
#define RB_HOOK(type, name, ...)                                                                   \
    RB_EXPORT type __tsan_##name(__VA_ARGS__);                                                     \
    type __tsan_##name(__VA_ARGS__)

/* How a function that sets errno fails. */
static inline int rb_failure(int error) {
    errno = error;
    return -1;
}

/* The C library's form of a result that may be a negated errno. */
static inline long rb_kernel_result(long result) {
    return result < 0 && result > -RB_PAGE ? rb_failure((int)-result) : result;
}

#endif
