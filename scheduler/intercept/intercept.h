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

#include "scheduler/arch/stubs.h"
#include "scheduler/base/real.h"
#include "scheduler/base/system.h"
#include "scheduler/core/family.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/spin.h"
#include "scheduler/detect/detector.h"
#include "scheduler/memory/access.h"
#include "scheduler/report/finding.h"
#include "scheduler/step/step.h"

#include <errno.h>

/* Weak, so that a program may define the same function, as it could without racebench. But
 * ThreadSanitizer's interceptors are weak too, and are linked first. */
#ifdef RB_STRONG_INTERCEPTORS
#define RB_INTERCEPTOR RB_EXPORT
#define RB_BINDING "globl"
#else
#define RB_INTERCEPTOR RB_EXPORT __attribute__((weak))
#define RB_BINDING "weak"
#endif

/* Defines a function whose symbol is no name that C code should declare. */
#define RB_DEFINE_AS(symbol, type, name, ...)                                                      \
    RB_INTERCEPTOR type name(__VA_ARGS__) __asm__(symbol);                                         \
    type name(__VA_ARGS__)

/* Another name for an interceptor. It is a jump, so that the interceptor sees the true caller. */
#define RB_ALIAS(alias, function) RB_STUB(RB_BINDING, alias, RB_JUMP_TO(function))

/* Defines a function that -fsanitize=thread calls. */
#define RB_HOOK(type, name, ...)                                                                   \
    RB_EXPORT type __tsan_##name(__VA_ARGS__);                                                     \
    type __tsan_##name(__VA_ARGS__)

#define RB_FOR_EACH_WORD_SIZE(X) X(1) X(2) X(4) X(8)

/* The prefixes and sizes of its hooks for plain accesses. */
#define RB_FOR_EACH_ACCESS(X)                                                                      \
    X(, 1) X(, 2) X(, 4) X(, 8) X(, 16) RB_FOR_EACH_UNALIGNED(X, unaligned_)
#define RB_FOR_EACH_UNALIGNED(X, prefix) X(prefix, 2) X(prefix, 4) X(prefix, 8) X(prefix, 16)

/* What a system call does with one of its paths. */
enum rb_path_use {
    RB_LOOKS_UP = 1,
    RB_CHANGES, /* its contents or its attributes */
    RB_OPENS_PATH,
    RB_CREATES,
    RB_REMOVES,
    RB_MOVES,      /* the source of a rename, */
    RB_REPLACES,   /* and its target */
    RB_OF_LINK = 8 /* with the first two: a symbolic link is not followed */
};

/* Arguments are counted from 1, so that 0 is none. The flags are open's, or else AT_ ones. */
struct rb_path_argument {
    uint8_t use, path, folder, flags;
};

/* A system call of the program's, made through syscall() or the C library's function for it. Its
 * handler, which kernel/calls.def names, returns what the kernel would: a result or a negated
 * errno. */
struct rb_system_call {
    long number;
    long a[6];
    struct rb_thread *self; /* NULL if the caller is hidden */
    rb_site site;           /* then 0 */
    uintptr_t caller;
    const struct rb_path_argument *paths; /* two, if it has any */
};
typedef long rb_handler(const struct rb_system_call *call);

static inline long rb_pass_on(const struct rb_system_call *call) {
    return rb_guarded_call(call->number, call->a);
}

/* How a function that sets errno fails, unless `error` is 0. */
static inline int rb_failure(int error) {
    return error ? (errno = error, -1) : 0;
}

/* The C library's form of a result that may be a negated errno. */
static inline long rb_kernel_result(long result) {
    return result < 0 && result > -RB_PAGE ? rb_failure((int)-result) : result;
}

#endif
